package rounds

import (
	"context"
	"fmt"
	"time"

	"graderd/internal/contest"
	"graderd/store"
)

// Two rounds may have the same MLP. Once one shows it, it is no secret in the other.

// A Leak is MLPs that a round needs kept secret, and that another round shows or would show.
type Leak struct {
	Round, Through contest.Round
	MLPs           int
	Sealed         bool // in Through too
}

// Shown reports whether participants can study the MLPs already.
func (l Leak) Shown() bool { return !l.Sealed || l.Through.Unsealed }

// Warning says what to do about a Leak that is Shown.
func (l Leak) Warning() string {
	return fmt.Sprintf("participants can study %d sealed MLPs of round %s through round %s. Unless you mean that, keep %[3]s closed and re-score nothing into it.",
		l.MLPs, l.Round.Name, l.Through.Name)
}

// Leaks keeps the overlaps that matter. A round's sealed MLPs are secret while it may get a submission, and a final's until it is unsealed.
func Leaks(overlaps []store.Overlap, rounds map[string]contest.Round, arrivals []store.Arrival, now time.Time) (leaks []Leak) {
	for _, o := range overlaps {
		r := rounds[o.Round]
		if !r.Unsealed && (r.Final || !r.ForAnyone().ClosedAt(now) || arriving(r, arrivals) > 0) {
			leaks = append(leaks, Leak{r, rounds[o.Other], o.MLPs, o.SealedInOther})
		}
	}
	return leaks
}

// arriving counts the submissions that were sent to a round in time, and are still on their way. One whose round is unknown may be any's.
func arriving(round contest.Round, arrivals []store.Arrival) (n int) {
	for _, a := range arrivals {
		if (a.Round == round.Name || a.Round == "") && !round.ForAnyone().ClosedAt(a.SentAt) && !round.Final {
			n++
		}
	}
	return n
}

// CheckTruth refuses a round that would rank entries on truth which they can look up, unless an admin has accepted that. How says how to.
func CheckTruth(round contest.Round, now time.Time, how string) error {
	published := round.Public.Published || round.Sealed.Published
	if published && !round.PublicTruth && (round.Final || !round.ForAnyone().ClosedAt(now)) {
		return contest.Refuse("anyone can download a dataset of round %s, truth included, so an entry that looks it up would score 0. "+
			"Use a private dataset, or for a practice round %s", round.Name, how)
	}
	return nil
}

// Warnings lists the leaks from and through a round that participants can use already.
func Warnings(ctx context.Context, q store.Queries, round string) (warnings []string, err error) {
	leaks, err := loadLeaks(ctx, q, round, nil, time.Now())
	for _, leak := range leaks {
		if leak.Shown() {
			warnings = append(warnings, leak.Warning())
		}
	}
	return warnings, err
}

func loadLeaks(ctx context.Context, q store.Queries, round string, arrivals []store.Arrival, now time.Time) ([]Leak, error) {
	overlaps, err := q.Overlaps(ctx, round)
	if err != nil || len(overlaps) == 0 {
		return nil, err
	}
	all, err := q.Rounds(ctx)
	byName := map[string]contest.Round{}
	for _, r := range all {
		byName[r.Name] = r
	}
	return Leaks(overlaps, byName, arrivals, now), err
}
