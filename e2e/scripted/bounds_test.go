package scripted

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestWhatUsesNoQuotaStoresOnlySoMuch(t *testing.T) {
	b := newBed(t)
	send := func(id string, trial bool, failure *contest.Failure) {
		b.clock = b.clock.Add(time.Hour)
		must(t, b.accept(contest.Submission{ID: id, Participant: "a", Round: "main", Archive: id, Trial: trial, SubmittedAt: b.clock}, 0, failure))
	}
	invalid := &contest.Failure{Reason: contest.InvalidSubmission}
	send("real", false, nil)
	send("invalid", false, invalid)
	for i := range admission.Spares + 2 {
		send(fmt.Sprint("trial", i), true, invalid)
	}
	expect(t, "201 real 200", b.text(`SELECT count(DISTINCT archive) FROM archive_chunks`),
		b.text(`SELECT string_agg(encode(data, 'escape'), ' ') FROM archive_chunks WHERE data IN ('real', 'invalid', 'trial1')`), b.text(`SELECT count(*) FROM submissions WHERE trial`))
	expect(t, "failed", b.record("invalid").Grading.State)
}

func TestErasingATeamTakesNoArchiveFromAnotherThatSendsTheSameBytes(t *testing.T) {
	b := newBed(t)
	for i := range 25 {
		send := func(team string) error {
			id := fmt.Sprint(team, i)
			return b.accept(contest.Submission{ID: id, Participant: id, Round: "main", Archive: fmt.Sprint("same", i), SubmittedAt: b.clock}, 0, nil)
		}
		must(t, send("a"))
		var both sync.WaitGroup
		var erasing, sending error
		both.Go(func() { _, erasing = people.Erase(b.ctx, b.Store, admin, fmt.Sprint("a", i)) })
		both.Go(func() { sending = send("b") })
		both.Wait()
		must(t, errors.Join(erasing, sending))
		expect(t, "true", get(b.HasArchive(b.ctx, b.record(fmt.Sprint("b", i)).Grading.Submission.Archive))(t))
	}
}

func TestRunsAreReadWholeOrNotAtAllWhileTheyAreErased(t *testing.T) {
	b := newBed(t)
	b.submit("a-1")
	b.drain()
	grading := b.record("a-1").Grading.ID
	// This lets Runs read the shards, and holds it before the results.
	holder := get(b.db.Begin(b.ctx))(t)
	get(holder.Exec(b.ctx, `LOCK results`))(t)
	results := make(chan int)
	go func() {
		shards, _ := b.Runs(b.ctx, grading, store.AllPredictions)
		n := 0
		for _, shard := range shards {
			n += len(shard.Results)
		}
		results <- n
	}()
	testbed.Eventually(t, "Runs waits", func() bool {
		return b.text(`SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'results'::regclass`) != "0"
	})
	get(holder.Exec(b.ctx, `DELETE FROM results`))(t)
	must(t, holder.Commit(b.ctx))
	expect(t, "8", <-results)
}

func TestAShardThatCannotBeReadIsParkedAndBlocksNobody(t *testing.T) {
	b := newBed(t)
	b.submit("a-1", "b-1")
	b.sql(`UPDATE submissions SET submitted_at = '0001-01-01T00:00:00+01:00' WHERE id = 'a-1'`)
	b.drain()
	expect(t, "parked [b-1]", b.text(`SELECT state FROM gradings WHERE submission = 'a-1'`), b.leaders())
}

func TestAGradingThatCannotBePlannedIsParkedAndBlocksNobody(t *testing.T) {
	b := newBed(t)
	b.submit("a-1", "b-1")
	b.drain()
	b.sql(`UPDATE results SET pack = 'damaged' WHERE grading = (SELECT id FROM gradings WHERE submission = 'a-1')`)
	id := get(b.tryAmend(b.withRules(func(r *contest.Rulebook) { r.Lambda = 100 })))(t)
	expect(t, "0 parked graded", b.drain(), b.text(`SELECT string_agg(state, ' ' ORDER BY submission) FROM gradings WHERE rescore IS NOT NULL`))
	get(shards.Retry(b.ctx, b.Store, admin, "a-1"))(t)
	expect(t, "8 <nil>", b.drain(), standing.Apply(b.ctx, b.Store, admin, id, ""))
}

func TestAWithdrawalWritesOnlyItsOwnTeamsLine(t *testing.T) {
	b := newContest(t, "a-11", "a-22", "b-33")
	const version = `SELECT xmin::text || ctid FROM standings WHERE participant = (SELECT id FROM participants WHERE name = 'b')`
	before := b.text(version)
	must(t, standing.Withdraw(b.ctx, b.Store, admin, "a-11"))
	expect(t, "[a-22 b-33] "+before, b.leaders(), b.text(version))
}

func TestAChangeOfMindLeavesOneRowInTheAuditLog(t *testing.T) {
	b := newContest(t, "a-11")
	for i := range 11 {
		must(t, standing.Nominate(b.ctx, b.Store, store.Act{Who: "a"}, standing.Nomination{Submission: "a-11", Remove: i%2 == 1}))
	}
	must(t, standing.Nominate(b.ctx, b.Store, admin, standing.Nomination{Submission: "a-11", Remove: true}))
	expect(t, "a: nominate, admin: nominate remove", b.text(`SELECT string_agg(who || ': ' || action, ', ' ORDER BY id) FROM audit WHERE subject = 'a-11'`))
}
