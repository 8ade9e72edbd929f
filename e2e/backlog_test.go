//go:build long

package e2e

import (
	"fmt"
	"testing"

	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestATrialBehindAThousandSubmissionsStartsWithinTwoShards(t *testing.T) {
	d := testbed.StartDaemon(t)
	d.CreateRound("demo", patientRules(), "--public=full:0-3", "--sealed=full:4-7")
	db := databaseOf(t, d.Site)
	s, err := store.Open(db.Config().ConnString() + "&synchronous_commit=off")
	testbed.Must(t, err)
	defer s.Close()
	var first report.Report
	d.JSON(&first, "submit", examplePath("zeros"), "--round=demo", "--participant=team-0")
	record, err := s.Record(t.Context(), store.Lookup{Submission: first.Submission.ID})
	testbed.Must(t, err)
	sub, sent := record.Grading.Submission, 0
	// The daemon works the backlog off meanwhile, at a pace that depends on the host.
	refill := func() {
		for {
			var missing int
			testbed.Must(t, db.QueryRow(t.Context(), `SELECT 1100 - count(*) FROM gradings WHERE state = 'queued'`).Scan(&missing))
			if missing <= 0 {
				return
			}
			for last := sent + missing; sent < last; sent++ {
				sub.ID, sub.Participant = fmt.Sprint("real-", sent), fmt.Sprint("team-", sent%100)
				testbed.Must(t, intake.Intake{Store: s}.Accept(t.Context(), sub, testbed.Archive(sub.Archive), nil))
			}
		}
	}
	refill() // the long first filling would outlast the batch awaited below
	const batch = `SELECT bool_and(sealed) FROM shards WHERE state = 'running'`
	for _, sealed := range []bool{true, false} { // early in a batch of either kind
		db.await(fmt.Sprint(!sealed), batch)
		db.await(fmt.Sprint(sealed), batch)
		refill()
		id := fmt.Sprint("trial-", sealed)
		d.Run("submit", examplePath("zeros"), "--round=demo", "--participant=team-0", "--trial", "--id", id)
		db.await("graded", `SELECT state FROM gradings WHERE submission = $1`, id)
		expectText(t, d.Run("report", id), "2 of 2 MLPs passed")

		var passed, awaited, meanwhile int
		testbed.Must(t, db.QueryRow(t.Context(), `
			WITH starts AS (SELECT h.grading, a.started_at FROM shards h JOIN attempts a ON a.shard = h.id),
			trial AS (SELECT g.created_at, g.ended_at, min(started_at) AS started_at FROM gradings g JOIN starts ON grading = g.id WHERE g.submission = $1 GROUP BY g.id)
			SELECT (SELECT count(*) FROM gradings g WHERE g.created_at < trial.created_at
					AND g.id NOT IN (SELECT grading FROM starts WHERE started_at < trial.started_at)),
				(SELECT count(*) FROM starts WHERE started_at > trial.created_at AND started_at < trial.started_at),
				(SELECT count(*) FROM starts WHERE started_at > trial.started_at AND started_at < trial.ended_at)
			FROM trial`, id).Scan(&passed, &awaited, &meanwhile))
		if passed < 1000 || awaited > 2 {
			t.Errorf("%s started ahead of %d waiting submissions and after %d more shards; want at least 1,000 and at most 2", id, passed, awaited)
		}
		if meanwhile > 10 { // a claimed shard may still wait for memory or a core
			t.Errorf("%d other shards started while %s was running", meanwhile, id)
		}
	}
}
