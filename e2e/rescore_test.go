package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

func TestKillsDuringARescoreNeverShowAMix(t *testing.T) {
	site := testbed.NewSite(t, "grading.lease_s=2")
	d := site.Start()
	rules := testbed.Rules()
	d.CreateRound("one", rules, "--public=full:0-3")
	p, db := connectPipeline(t, privateNATS(t, site, "pipeline")), databaseOf(t, site)
	// Every grading of this entry gets another score.
	entry := testbed.Entry(t, "time.sleep(0.1)", "return fnp.full((mlp.depth, mlp.width), os.urandom(1)[0] / 256 + time.time() % 1)")
	const teams = 6
	for i := range teams {
		p.submit(fmt.Sprint(i), fmt.Sprint("team-", i), "one", entry)
	}
	for i := range teams {
		p.graded(fmt.Sprint(i))
	}
	old := site.Run("leaderboard", "one", "--csv")
	expectOld := func(when string) {
		t.Helper()
		if now := site.Run("leaderboard", "one", "--csv"); now != old {
			t.Fatalf("%s, the leaderboard is\n%s\nand was\n%s", when, now, old)
		}
		db.expect(fmt.Sprint(teams), `SELECT count(*) FROM events WHERE type = 'graded'`)
	}

	var started struct{ ID int64 }
	site.JSON(&started, "rescore", "start", "--from=one", "--to=one")
	id := fmt.Sprint(started.ID)
	db.await("true", `SELECT count(*) > 0 FROM gradings WHERE rescore IS NOT NULL AND state = 'graded'`)
	d.Stop(syscall.SIGKILL)
	d = site.Launch()
	expectOld("after a kill during the re-score")
	db.await("0", `SELECT count(*) FROM gradings WHERE ended_at IS NULL`)
	expectOld("before apply")

	// The audit entry is apply's last write, so a lock on that table holds it with all else done.
	lock, err := db.Begin(t.Context())
	testbed.Must(t, err)
	_, err = lock.Exec(t.Context(), `LOCK audit`)
	testbed.Must(t, err)
	apply := site.Command("rescore", "apply", id)
	testbed.Must(t, apply.Start())
	db.await("1", `SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO audit%'`)
	expectOld("in the middle of apply")
	d.Stop(syscall.SIGKILL)
	if apply.Wait() == nil {
		t.Error("apply succeeded without its database")
	}
	_ = lock.Rollback(t.Context())
	site.Start()
	expectOld("after a kill during apply")

	site.Run("rescore", "apply", id)
	var board report.Leaderboard
	site.JSON(&board, "leaderboard", "one")
	for _, entry := range board.Entries {
		db.expect("true", `SELECT abs(public_score / $2 - 1) < 1e-12 FROM gradings WHERE submission = $1 AND rescore IS NOT NULL`, entry.Submission, entry.Score)
	}
	if len(board.Entries) != teams {
		t.Errorf("the leaderboard has %d entries", len(board.Entries))
	}
	site.Run("rescore", "revert", id)
	if now := site.Run("leaderboard", "one", "--csv"); now != old {
		t.Errorf("after revert, the leaderboard is\n%s\nand was\n%s", now, old)
	}
}

func TestReplayUnderAnotherFlopscopeShowsWhoseBillsChange(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t)
	older := testbed.Rules()
	older.Flopscope = "0.7.0"
	d.CreateRound("now", older, "--public=full:0-1")
	d.CreateRound("upgraded", testbed.Rules(), "--public=full:0-1")
	d.Run("submit", examplePath("mean_propagation"), "--round=now", "--participant=team-a", "--id=dearer", "--wait")
	d.Run("submit", testbed.Entry(t, "raise ValueError"), "--round=now", "--participant=team-b", "--id=same", "--wait")
	before := d.Run("leaderboard", "now", "--json")

	d.Run("rescore", "start", "--from=now", "--to=upgraded", "--wait")
	expectText(t, d.Run("rescore", "show", "1"), "flopscope", "0.7.0", "0.12.3")
	var preview struct {
		Submissions []struct {
			ID      string
			Changes []any `json:"changed_mlps"`
		}
	}
	d.JSON(&preview, "rescore", "show", "1")
	changed := map[string]int{}
	for _, s := range preview.Submissions {
		changed[s.ID] = len(s.Changes)
	}
	if fmt.Sprint(changed) != "map[dearer:2 same:0]" {
		t.Errorf("changed MLPs: %v", changed)
	}
	if out := d.Try("report", "dearer", "--round=upgraded"); out.Status != 2 || strings.Contains(d.Run("leaderboard", "upgraded"), "team-a") {
		t.Errorf("the re-score shows before it is applied: %+v", out)
	}
	d.Run("rescore", "apply", "1")
	expectText(t, d.Run("report", "dearer", "--round=upgraded"), "flopscope 0.12.3")
	if after := d.Run("leaderboard", "now", "--json"); after != before {
		t.Errorf("applying changed another round:\n%s", after)
	}
}
