//go:build long

package e2e

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

// otherBake has the first MLPs of testbed.Dataset, in another order and split, with truth from few samples.
func otherBake(t *testing.T, site *testbed.Site) string {
	dir := filepath.Join(testbed.Dir(t), "bake")
	site.Run("dataset", "bake", "--n-mlps=4", "--n-samples=20", "--width=64", "--depth=4", "--mlp-seeds", testbed.File(t, "seeds.json", "[4,3,2,1]"), "--output", dir)
	return dir
}

// boardKeeper returns a check that a round's leaderboard is still as it is now.
func boardKeeper(t *testing.T, site *testbed.Site, round string) func(when string) {
	old := site.Run("leaderboard", round, "--csv")
	return func(when string) {
		t.Helper()
		if now := site.Run("leaderboard", round, "--csv"); now != old {
			t.Fatalf("%s, the leaderboard of %s is\n%s\nand was\n%s", when, round, now, old)
		}
	}
}

// interruptApply holds an apply with all but its last write done, which is the audit entry, and then calls interrupt.
func interruptApply(t *testing.T, site *testbed.Site, db sqlDatabase, id string, interrupt func()) {
	release := holdAt(t, db, "audit")
	defer release()
	apply := site.Command("rescore", "apply", id)
	testbed.Must(t, apply.Start())
	db.awaitHeld()
	interrupt()
	if apply.Wait() == nil {
		t.Error("apply succeeded without its database")
	}
}

func TestKillsDuringARescoreAndAnAmendmentShowNoMixAndLoseNothing(t *testing.T) {
	t.Parallel()
	site := testbed.NewSite(t, "grading.lease_s=2", "grading.max_faults=20") // each kill is a fault, and so is each late renewal
	d, db := site.Start(), databaseOf(t, site)
	d.CreateRound("one", patientRules(), "--public=full:0-2", "--sealed=full:3")
	d.CreateRound("rerun", patientRules(), "--public=full:4-7")
	d.Run("submit", examplePath("mean_propagation"), "--round=one", "--participant=team-a", "--id=early")
	// Every grading of this entry gets another score.
	entry := testbed.Entry(t, "time.sleep(0.1)", "return fnp.full((mlp.depth, mlp.width), os.urandom(1)[0] / 256 + time.time() % 1)")
	const teams = 6
	for i := range teams {
		d.Run("submit", entry, "--round=rerun", fmt.Sprint("--participant=team-", i), fmt.Sprint("--id=rerun-", i))
	}
	bake := otherBake(t, site)
	expectText(t, d.Run("dataset", "show", bake), "20 samples, whose noise alone causes an MSE of 0.0")
	const unfinished = `SELECT count(*) FROM gradings WHERE ended_at IS NULL`
	db.await("0", unfinished)
	expectOldAmended, expectOldBoard := boardKeeper(t, site, "one"), boardKeeper(t, site, "rerun")
	expectOldRerun := func(when string) {
		t.Helper()
		expectOldBoard(when)
		db.expect(fmt.Sprint(teams), `SELECT count(*) FROM events WHERE type = 'graded' AND submission LIKE 'rerun-%'`)
	}

	rerun := startRescore(site, "rescore", "start", "--from=rerun", "--to=rerun")
	db.await("true", `SELECT count(*) > 0 FROM gradings WHERE rescore IS NOT NULL AND state = 'graded'`)
	d.Stop(syscall.SIGKILL)
	d = site.Launch()
	expectOldRerun("after a kill during the re-score")
	db.await("0", unfinished)
	expectOldRerun("before apply")

	const amendment = "2"
	release := holdAt(t, db, "attempts")
	expectText(t, d.Try("round", "amend", "one", "--truth", bake, "--drop=full:1", "--why=a worse bake").Stderr, "WARNING: truth of only 20 samples")
	db.awaitHeld()
	d.Stop(syscall.SIGKILL)
	release()
	d = site.Launch()
	d.Run("submit", examplePath("zeros"), "--round=one", "--participant=team-a", "--id=meanwhile", "--wait")

	interruptApply(t, site, db, rerun, func() {
		expectOldRerun("in the middle of apply")
		db.expect("true", `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'relation'`)
	})
	expectOldRerun("after apply lost its connection")
	site.Run("rescore", "apply", rerun)
	var board report.Leaderboard
	site.JSON(&board, "leaderboard", "rerun")
	for _, entry := range board.Entries {
		db.expect("true", `SELECT abs(public_score / $2 - 1) < 1e-12 FROM gradings WHERE submission = $1 AND rescore IS NOT NULL`, entry.Submission, entry.Score)
	}
	if len(board.Entries) != teams {
		t.Errorf("the leaderboard has %d entries", len(board.Entries))
	}
	site.Run("rescore", "revert", rerun)
	expectOldBoard("after revert")

	interruptApply(t, site, db, amendment, func() { d.Stop(syscall.SIGKILL) })
	d = site.Launch()
	expectOldAmended("after a kill during apply")

	d.Run("submit", examplePath("mean_propagation"), "--round=one", "--participant=team-b", "--id=running")
	d.Run("rescore", "apply", amendment)
	d.Run("submit", examplePath("mean_propagation"), "--round=one", "--participant=team-c", "--id=later")

	reports := map[string]report.Report{}
	for _, id := range []string{"early", "meanwhile", "running", "later"} {
		var r report.Report
		d.JSON(&r, "report", id, "--wait", "--admin")
		if reports[id] = r; len(r.Results.MLPs) != 3 || r.Results.MLPs[1].Index != 2 {
			t.Errorf("%s has the MLPs %+v", id, r.Results.MLPs)
		}
	}
	if judged, ran := reports["early"].Results.Score, reports["later"].Results.Score; judged != ran || reports["running"].Results.Score != ran {
		t.Errorf("judging gave %v, and running %v", judged, ran)
	}
	// The third is among them if it ended before the apply.
	if p := previewOf(site, 2); p.Total < 2 || p.ReusedMLPs != 3*p.Total || p.RerunMLPs != 0 || fmt.Sprint(p.Submissions[0].Causes) != "[truth suite]" {
		t.Errorf("got %+v", p)
	}
	expectText(t, d.Run("round", "show", "one"), "public:3-3,public:1-1", "The public MLP with the number 1 no longer counts.", "a worse bake")
}

func TestAfterACrashOnlyUnfinishedShardsRunAgain(t *testing.T) {
	services := startServices(t)
	site := services.site("only", "grading.cores=0", "grading.lease_s=2")
	d := site.Start()
	d.CreateRound("one", patientRules(), "--public", "full:0-7")
	p, db := services.pipeline(), databaseOf(t, site)
	p.submit("first", "team-a", "one", testbed.Entry(t, "time.sleep(0.2)"))
	db.await("done,running", `SELECT string_agg(state, ',' ORDER BY state) FROM shards`)
	testbed.Eventually(t, "an estimator runs", func() bool { return len(testbed.Processes(d.Config, "harness")) > 0 })
	d.Stop(syscall.SIGKILL)
	crashed := db.text(`SELECT now()`)

	site.Start()
	if s := p.graded("first").Summary; s.Reasons["ok"] != 8 {
		t.Error(s.Message)
	}
	// So short a lease may also run out on a busy host, which adds attempts at the same shard.
	db.expect("(2,1,1)", `SELECT (count(*) FILTER (WHERE ending = 'done'), count(DISTINCT shard) FILTER (WHERE started_at > $1::timestamptz),
		count(*) FILTER (WHERE ending = 'fault' AND $1::timestamptz BETWEEN started_at AND ended_at)) FROM attempts`, crashed)
	expectText(t, site.Run("attempts", "first"), "host only stopped answering")
}

func TestPausingGraderdFailsNoMLP(t *testing.T) {
	rules := patientRules()
	rules.WallLimit, rules.ResidualLimit, rules.ShardSize = 1, 0.9, 12
	d := testbed.StartDaemon(t)
	d.CreateRound("one", rules, "--public=full:0-5")
	db := databaseOf(t, d.Site)
	// The second entry's output backs up while nobody reads it.
	for id, line := range map[string]string{"quiet": "pass", "loud": "print('x' * 1_000_000)"} {
		d.Run("submit", testbed.Entry(t, "time.sleep(0.4)", line), "--round=one", "--participant=team-a", "--id", id)
		// Nearly all of the time from now on is inside a window.
		db.await("true", `SELECT progress > 0 FROM shards WHERE grading = (SELECT id FROM gradings WHERE submission = $1)`, id)
		testbed.Must(t, d.Process.Signal(syscall.SIGSTOP))
		<-time.After(2 * time.Second) // the fault itself: twice the wall limit
		testbed.Must(t, d.Process.Signal(syscall.SIGCONT))
		expectText(t, d.Run("report", id, "--wait"), "6 of 6 MLPs passed")
	}
}

func TestResultsWaitForRoomAndCostNoFault(t *testing.T) {
	state := testbed.NewDisk(t, 160<<20)
	d := testbed.StartDaemon(t, "state_dir="+state.Dir, "grading.min_free_disk_mb=0", "grading.max_faults=1")
	d.CreateRound("one", patientRules(), "--public", "full:0")
	p, db := connectPipeline(t, privateNATS(t, d.Site, "pipeline")), databaseOf(t, d.Site)
	p.submit("first", "team-a", "one", testbed.Entry(t, "time.sleep(2)"))
	db.await("running", `SELECT state FROM shards`)
	state.Fill()
	d.AwaitLog("could not commit a shard", "No space left")
	// This many failures are more than a commit gets when the database objects to its content.
	db.await("true", `SELECT sum(xact_rollback) > 14 OR EXISTS (SELECT FROM attempts WHERE ending IS NOT NULL) FROM pg_stat_database`)
	state.Free()
	db.await("true", `SELECT EXISTS (SELECT FROM attempts WHERE ending IS NOT NULL)`)
	db.expect("done", `SELECT string_agg(ending, ',') FROM attempts`)
	if !t.Failed() {
		p.graded("first")
	}
}
