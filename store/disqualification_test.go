package store_test

import (
	"testing"

	"graderd/internal/contest"
	"graderd/internal/standing"
	"graderd/store"
)

func TestDisqualifiedSubmissionLeavesTheLeaderboardUntilItIsReinstated(t *testing.T) {
	b := newBed(t)
	b.submit("small", "a-1")
	b.drain(2)
	honest := b.board("small")
	b.submit("small", "a-2")
	b.drain(1)
	open := b.rescore("small", "small", contest.Selection{})
	b.drain(2)
	b.news()

	must(t, standing.Disqualify(b.ctx, b.Store, admin, "a-2"))
	wantLines(t, b.board("small"), honest...)
	wantLines(t, b.news(), "a-2 failed")
	must(t, standing.Apply(b.ctx, b.Store, admin, open, ""))
	equal(t, b.state("a-2"), contest.Cancelled)
	named := contest.Selection{IDs: []string{"a-1", "a-2"}}

	must(t, standing.Reinstate(b.ctx, b.Store, admin, "a-2"))
	id := b.rescore("small", "small", named)
	b.drain(1)
	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	equal(t, b.state("a-2"), contest.Graded)
	wantError(t, standing.Reinstate(b.ctx, b.Store, admin, "a-2"), contest.ErrNotFound)
	wantError(t, standing.Disqualify(b.ctx, b.Store, admin, "absent"), contest.ErrNotFound)
}

func TestRescoreThatNamesADisqualifiedSubmissionReinstatesItUntilReverted(t *testing.T) {
	b := newBed(t)
	mark := func() *contest.Disqualification { return b.record("a-1").Grading.Submission.Disqualification }
	b.submit("small", "a-1")
	b.drain(2)
	must(t, standing.Disqualify(b.ctx, b.Store, store.Act{Why: "it cheats"}, "a-1"))
	id := b.rescore("small", "small", contest.Selection{IDs: []string{"a-1"}})
	b.drain(1)
	equal(t, mark().Why, "it cheats")

	must(t, standing.Apply(b.ctx, b.Store, admin, id, ""))
	equal(t, mark(), nil)
	wantLines(t, b.board("small"), "a-1 1")
	must(t, standing.Revert(b.ctx, b.Store, admin, id))
	equal(t, mark().Why, "it cheats")
	wantLines(t, b.board("small"))
}

func TestNoPlainRescoreBringsBackADisqualifiedSubmissionInAnyState(t *testing.T) {
	b := newBed(t)
	must(t, b.accept(b.submission("small", "failed-1"), 0, invalid))
	b.submit("small", "graded-1", "honest-1")
	b.drain(2)
	b.submit("small", "parked-1")
	b.park(b.claim())
	b.submit("small", "queued-1")
	b.news()
	for _, id := range []string{"failed-1", "graded-1", "parked-1", "queued-1"} {
		must(t, standing.Disqualify(b.ctx, b.Store, admin, id))
		events := b.publish("1")
		wantLines(t, each(events, headline), id+" failed")
		equal(t, events[0].Grading.Submission.Disqualification.Why, admin.Why)
	}
	equal(t, b.state("failed-1"), contest.Failed)
	for _, to := range []string{"small", "main"} {
		b.applied(to, 1)
		wantLines(t, b.board(to), "honest-1 1")
	}
}
