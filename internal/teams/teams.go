// Package teams renames and merges participants, and says who may win a prize. A name that a team has had goes on acting for it.
package teams

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// Rename gives a participant another name. Doing it twice does no more.
func Rename(ctx context.Context, s *store.Store, act store.Act, old, name string) error {
	return s.Change(ctx, fmt.Sprintf("rename %q", old), func(tx store.Tx) error {
		if done, err := goesBy(ctx, tx, old, name); done || err != nil {
			return err
		}
		team, err := tx.Participant(ctx, old)
		if err != nil {
			return err
		}
		holder, err := tx.CurrentName(ctx, name)
		if err != nil {
			return err
		}
		_, err = tx.Participant(ctx, holder)
		if err == nil && !slices.Contains(team.Aliases, name) {
			return contest.RefuseAs(contest.ErrConflict, "the name %q is taken by participant %q; if they are one team, merge them", name, holder)
		}
		if err != nil && !errors.Is(err, contest.ErrNotFound) {
			return err
		}
		if err := tx.Rename(ctx, old, name); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "participant rename", old+" to "+name)
	})
}

// goesBy reports whether a name stands for another already.
func goesBy(ctx context.Context, tx store.Tx, old, name string) (bool, error) {
	if old == name {
		return false, contest.Refuse("both names are %q", name)
	}
	current, err := tx.CurrentName(ctx, old)
	return current == name, err
}

// SetPrize says whether a participant is eligible for a prize. They keep their rank either way.
func SetPrize(ctx context.Context, s *store.Store, act store.Act, name string, eligible bool) error {
	return s.Change(ctx, fmt.Sprintf("say whether %q may win a prize", name), func(tx store.Tx) error {
		team, err := tx.Participant(ctx, name)
		if err != nil || team.Prize == eligible {
			return err
		}
		if err := tx.SetPrize(ctx, name, eligible); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("prize from %t to %t", team.Prize, eligible), "participant set", name)
	})
}
