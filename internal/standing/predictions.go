package standing

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/store"
)

// DropPredictions cuts the predictions of a round's old submissions down to their final layers, from which any of them can still be published.
// It keeps whole those that lead or are nominated in any round, and those that another submission shares.
func DropPredictions(ctx context.Context, s *store.Store, act store.Act, round string, before time.Time) (none contest.Predictions, err error) {
	drop := store.Drop{Round: round, SentBefore: before}
	err = s.Change(ctx, fmt.Sprintf("drop predictions of round %.100q", round), func(tx store.Tx) error {
		if _, err := tx.Round(ctx, round); err != nil {
			return err
		}
		if drop.Since, err = tx.Clock(ctx); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "predictions drop", fmt.Sprintf("%s before %s", round, before.UTC().Format(time.RFC3339)))
	})
	if err != nil {
		return none, err
	}
	rounds, err := s.Rounds(ctx)
	if err != nil {
		return none, err
	}
	for _, r := range rounds {
		field, err := Load(ctx, s.Queries, r, Everyone)
		if err != nil {
			return none, err
		}
		drop.Except = append(drop.Except, field.Contenders()...)
	}
	return s.DropPredictions(ctx, drop)
}

// Contenders lists the submissions that are on the leaderboard, will be once the round is unsealed, are nominees, or are still being graded.
func (f Field) Contenders() []string {
	ids := leaders(f)
	maps.Copy(ids, leaders(f.Unsealed()))
	maps.Copy(ids, nominated(f))
	for _, e := range f.Entries {
		if !e.State.Ended() {
			ids[e.Submission] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// Deep is the set of the Contenders, and of those that would be contenders if those were disqualified, so many times over.
// It has them by the public MLPs too, by which a final picks.
func (f Field) Deep(times int) map[string]bool {
	ids := map[string]bool{}
	f.Entries = slices.Clone(f.Entries)
	for range times {
		sealed := f
		sealed.Round.Unsealed = false
		for _, id := range sealed.Contenders() {
			ids[id] = true
		}
		f.Entries = slices.DeleteFunc(f.Entries, func(e store.Candidate) bool { return ids[e.Submission] })
	}
	return ids
}
