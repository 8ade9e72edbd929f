package rounds

import (
	"context"
	"fmt"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// Unseal shows a round's sealed MLPs to participants, and ranks by all MLPs. It cannot be undone.
// Rounds that seal the same MLPs go along with it, as neither could go first. A final among those may be empty, and is so given up.
func Unseal(ctx context.Context, s *store.Store, inbox Inbox, act store.Act, name string, along ...string) error {
	names := append([]string{name}, along...)
	look, err := inbox.Look(ctx, s, names...)
	if err != nil {
		return err
	}
	return s.Change(ctx, fmt.Sprintf("unseal round %q", name), func(tx store.Tx) error {
		var sealed []standing.Field
		for i, name := range names {
			facts, err := look.facts(ctx, tx.Queries, name)
			if err != nil {
				return err
			}
			if facts.Round.Unsealed || slices.Index(names, name) < i {
				continue
			}
			inTheWay := i > 0 && slices.ContainsFunc(facts.Leaks, func(l Leak) bool {
				return l.Round.Name == name && l.Sealed && slices.Contains(names, l.Through.Name)
			})
			problems := slices.DeleteFunc(Problems(facts), func(p Problem) bool {
				return (p.Kind == Leaking || p.Kind == SharedWithFinal) && slices.Contains(names, p.Round) || p.Kind == Unfilled && inTheWay
			})
			if err := Refusal(Unsealing, name, problems); err != nil {
				return err
			}
			sealed = append(sealed, facts.Field)
		}
		for _, field := range sealed {
			if err := unseal(ctx, tx, act, field.Unsealed()); err != nil {
				return err
			}
		}
		return nil
	})
}

func unseal(ctx context.Context, tx store.Tx, act store.Act, f standing.Field) error {
	round := f.Round
	if err := tx.UpdateRound(ctx, round); err != nil {
		return err
	}
	if round.Final {
		if err := tx.SetFinalists(ctx, round.Name, standing.Everyone, f.Finalists); err != nil {
			return err
		}
	}
	if err := standing.Rank(ctx, tx, round, standing.Everyone); err != nil {
		return err
	}
	// The pipeline has heard nothing of a final, and otherwise only of the public MLPs.
	var news []int64
	for _, e := range f.Entries {
		if round.Final || round.Sealed.Count > 0 && e.State == contest.Graded {
			news = append(news, e.Grading)
		}
	}
	if err := shards.Announce(ctx, tx, news...); err != nil {
		return err
	}
	return tx.Audit(ctx, act, "round unseal", round.Name)
}
