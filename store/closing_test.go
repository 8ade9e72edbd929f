package store

import (
	"testing"
	"time"

	"graderd/internal/refuse"
)

func TestClosedRoundTakesOnlyWhatWasSentInTime(t *testing.T) {
	b := newBed(t)
	inTime, late := b.submission("main", "a-1"), b.submission("main", "a-2")
	must(t, b.CloseRound(b.ctx, admin, "main", &late.SubmittedAt))
	must(t, b.Accept(b.ctx, inTime, 0, nil))
	wantError(t, b.Accept(b.ctx, late, 0, nil), refuse.ErrClosed)
	must(t, b.CloseRound(b.ctx, admin, "main", nil))
	must(t, b.Accept(b.ctx, late, 0, nil))
}

func TestUnsealedRoundIsClosedForGood(t *testing.T) {
	b := newBed(t)
	must(t, b.Unseal(b.ctx, admin, "main"))
	sub := b.submission("main", "a-1")
	sub.SubmittedAt = time.Now()
	wantError(t, b.Accept(b.ctx, sub, 0, nil), refuse.ErrClosed)
	wantError(t, b.CloseRound(b.ctx, admin, "main", nil), refuse.ErrConflict)
}

func TestSealedMLPsDoNotLeakThroughAnotherRoundUnnoticed(t *testing.T) {
	b := newBed(t)
	must(t, b.CloseRound(b.ctx, admin, "main", new(time.Now())))
	b.addRound("first", 8, 2, 1)
	b.addRound("twin", 8, 2, 1)
	equal(t, len(get(b.Leaks(b.ctx, "twin"))(t)), 0)
	wantRefusal(t, b.Unseal(b.ctx, admin, "twin"), `round "first" is open and seals 2 of the same MLPs`)
	equal(t, get(b.Round(b.ctx, "twin"))(t).Unsealed, false)

	b.addRound("wide", 9, 0, 1)
	equal(t, get(b.Leaks(b.ctx, "first"))(t), []Leak{{Round: "first", Through: "wide", MLPs: 1}})
	must(t, b.CloseRound(b.ctx, admin, "first", new(time.Now())))
	must(t, b.Unseal(b.ctx, admin, "twin"))
}
