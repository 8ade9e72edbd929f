package store_test

import (
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/rounds"
)

func TestClosedRoundTakesOnlyWhatWasSentInTime(t *testing.T) {
	b := newBed(t)
	inTime, late := b.submission("main", "a-1"), b.submission("main", "a-2")
	must(t, b.close("main", &late.SubmittedAt))
	must(t, b.accept(inTime, 0, nil))
	wantError(t, b.accept(late, 0, nil), contest.ErrClosed)
	must(t, b.close("main", nil))
	must(t, b.accept(late, 0, nil))
}

func TestUnsealedRoundIsClosedForGood(t *testing.T) {
	b := newBed(t)
	b.unseal("main")
	sub := b.submission("main", "a-1")
	sub.SubmittedAt = time.Now()
	wantError(t, b.accept(sub, 0, nil), contest.ErrClosed)
	wantError(t, b.close("main", nil), contest.ErrConflict)
}

func TestSealedMLPsDoNotLeakThroughAnotherRoundUnnoticed(t *testing.T) {
	b := newBed(t)
	must(t, b.close("main", new(time.Now())))
	b.addRound("first", 8, 2, 1)
	b.addRound("twin", 8, 2, 1)
	wantLines(t, get(rounds.Warnings(b.ctx, b.Queries, "twin"))(t))
	must(t, b.close("twin", new(time.Now())))
	wantRefusal(t, rounds.Unseal(b.ctx, b.Store, noMessages, admin, "twin"), `round first is open and seals 2 of the same MLPs`)
	equal(t, get(b.Round(b.ctx, "twin"))(t).Unsealed, false)

	b.addRound("wide", 9, 0, 1)
	wantLines(t, get(rounds.Warnings(b.ctx, b.Queries, "first"))(t),
		"participants can study 1 sealed MLPs of round first through round wide. Unless you mean that, keep wide closed and re-score nothing into it.")
	must(t, b.close("first", new(time.Now())))
	b.unseal("twin")
}
