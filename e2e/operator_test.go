package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

// TestAnOperatorsDay walks one daemon through what its operator may meet. Each step has its own rounds and teams.
func TestAnOperatorsDay(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "grading.max_faults=2", "serving.daily_quota=1")
	p := connectPipeline(t, privateNATS(t, d.Site, "pipeline"))

	theHostRunsPublicAndSealedMLPsInTurns(t, d, p)
	cancelKillsRunningWorkers(t, d, p)
	lostWeightsParkAGradingUntilTheyAreBack(t, d, p)
	aWrongRepeatIsOurFaultAndTheHostSaysSo(t, d)
}

func lostWeightsParkAGradingUntilTheyAreBack(t *testing.T, d *testbed.Daemon, p *natsPipeline) {
	d.CreateRound("hurt", patientRules(), "--public", "full:10")
	d.CreateRound("sound", patientRules(), "--public", "full:1")
	db := databaseOf(t, d.Site)
	const heldGrading = `(SELECT id FROM gradings WHERE submission = 'held')`

	// The weights are damaged in NATS, and gone from the cache.
	weights := db.text(`SELECT weights FROM mlps WHERE round = 'hurt'`)
	testbed.Must(t, os.Remove(filepath.Join(d.Config.CacheDir, "files", weights)))
	_, js := connectNATS(t, privateNATS(t, d.Site, "graderd"))
	files, err := js.ObjectStore(t.Context(), "graderd-files")
	testbed.Must(t, err)
	_, err = files.PutBytes(t.Context(), weights, make([]byte, 4*64*64*4))
	testbed.Must(t, err)

	out := d.Try("submit", examplePath("zeros"), "--round=hurt", "--participant=team-a", "--id=held", "--wait")
	if out.Status != 3 {
		t.Errorf("waiting for a parked grading: %+v", out)
	}
	expectText(t, out.Stdout, "It does not count against you")
	expectText(t, d.Run("attempts", "held"), "NATS has lost the weights")
	expectText(t, d.Run("queue"), "1 parked", "graderd round create")
	db.expect("0", `SELECT count(*) FROM results WHERE grading = `+heldGrading)

	p.submit("other", "team-a", "sound", examplePath("zeros")) // neither blocked nor over the quota
	p.graded("other")

	d.Run("retry", "held", "--why", "too soon")
	db.await("(parked,4)", `SELECT (state, attempt) FROM shards WHERE grading = `+heldGrading)
	d.CreateRound("hurt", patientRules(), "--public", "full:10")
	if s := p.graded("held").Summary; s.Reasons[contest.OK] != 1 {
		t.Error(s.Message)
	}
	expectText(t, d.Run("audit"), "too soon", "the weights are back")
}

func cancelKillsRunningWorkers(t *testing.T, d *testbed.Daemon, p *natsPipeline) {
	rules := patientRules()
	rules.WallLimit, rules.ResidualLimit = 3600, 3600
	d.CreateRound("wide", rules, "--cores=2", "--public=full:0-7")
	p.submit("endless", "team-b", "wide", testbed.Entry(t, "time.sleep(3000)"))
	p.await("endless", "progress")
	testbed.Eventually(t, "an estimator runs", func() bool { return len(testbed.Processes(d.Config, "harness")) > 0 })
	expectText(t, d.Run("queue"), "RUNNING", "on "+d.Config.Name, "WAITING")

	d.Run("cancel", "endless", "--why", "withdrawn")
	if s := p.await("endless", "failed").Summary; s.Status != contest.Cancelled {
		t.Errorf("it ended as %s", s.Status)
	}
	testbed.Eventually(t, "no estimator runs", func() bool { return len(testbed.Processes(d.Config, "harness")) == 0 })
	p.submit("next", "team-c", "wide", examplePath("zeros"))
	p.graded("next")
}

func TestOneSubmissionOvertakesAnotherParticipantsFifty(t *testing.T) {
	d := testbed.StartDaemon(t, "grading.cores=0")
	d.CreateRound("one", patientRules(), "--public", "full:0-7")
	p, db := connectPipeline(t, privateNATS(t, d.Site, "pipeline")), databaseOf(t, d.Site)
	archive := p.upload(archiveOf(t, testbed.Entry(t, "time.sleep(0.05)")))
	for i := range 50 {
		p.publish(submitMessage(fmt.Sprint("many-", i), "team-a", "one", archive))
	}
	db.await("50", `SELECT count(*) FROM submissions`)
	p.publish(submitMessage("single", "team-b", "one", archive))
	p.await("single", contest.Accepted)
	accepted := db.text(`SELECT now()`) // created_at comes before the commit, and a shard may start between them
	p.graded("single")

	// Only first attempts count, since a fault lets other shards pass, and the retry keeps its older turn.
	const firstAttempts = `WITH starts AS (SELECT g.submission, h.turn, a.started_at FROM attempts a JOIN shards h ON h.id = a.shard JOIN gradings g ON g.id = h.grading WHERE a.number = 1),
		single AS (SELECT max(turn) AS turn, max(started_at) AS started_at FROM starts WHERE submission = 'single') `
	if ahead := db.text(firstAttempts+`SELECT string_agg(format('%s in turn %s, against %s', s.submission, s.turn, single.turn), '; ') FROM starts s, single
		WHERE s.submission <> 'single' AND s.started_at BETWEEN $1::timestamptz AND single.started_at`, accepted); ahead != "" {
		t.Errorf("the other participant's shards started first: %s", ahead)
	}
	db.expect("true", firstAttempts+`SELECT count(DISTINCT s.submission) < 25 FROM starts s, single WHERE s.started_at < single.started_at`) // or there was nothing to overtake
}

func TestCrashDoesNotEndLikeARefusedSetting(t *testing.T) {
	t.Parallel()
	site := startServices(t).site("only", "grading.enabled=false")
	// Go treats this signal as it does a panic. The unit restarts after anything but status 2.
	if status := site.Start().Stop(syscall.SIGQUIT); status != -1 {
		t.Errorf("it exited with %d, and not by a signal", status)
	}
}

// This damages the daemon's copy of the meter for good.
func aWrongRepeatIsOurFaultAndTheHostSaysSo(t *testing.T, d *testbed.Daemon) {
	d.CreateRound("repeats", patientRules(), "--public=full:0")
	// Every repeat has a price, so whichever of them is checked shows the damage.
	entry := testbed.Entry(t, "row = mlp.weights[0][0]", "for _ in range(600): row * 2.0")
	var sound, mended report.Report
	d.JSON(&sound, "submit", entry, "--round=repeats", "--participant=team-d", "--wait")

	damaged := 0
	testbed.Must(t, filepath.WalkDir(d.Config.RunDir, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) != "repeats.py" {
			return nil
		}
		damaged++
		return errors.Join(err, os.WriteFile(path, []byte(strings.Replace(readText(t, path), "record.flop_cost if", "record.flop_cost - 1 if", 1)), 0o644))
	}))
	d.JSON(&mended, "submit", entry, "--round=repeats", "--participant=team-e", "--id=second", "--wait")
	if got, want := mended.Results.MLPs[0].FLOPs, sound.Results.MLPs[0].FLOPs; got != want || damaged == 0 {
		t.Errorf("%d FLOPs were billed, and not %d, with %d damaged files", got, want, damaged)
	}
	expectText(t, d.Run("attempts", "second"), "run again after flopscope billed")
	d.AwaitLog("this host now prices every operation")
	testbed.Eventually(t, "the host warns", func() bool { return strings.Contains(d.Run("hosts"), "ready; it prices every operation") })
}
