// Package rounds is the life of a round: creating it, its settings and deadline, amending it, and unsealing it.
// It also says what stands between a round and sound results. The rules are pure, in deadline.go, leaks.go, problems.go and changes.go.
package rounds

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"graderd/internal/contest"
	"graderd/store"
)

// Create adds a round whose suite is its public MLPs and then its sealed ones, and returns it as it is stored.
// Creating the very same round again does nothing, even after it was changed.
func Create(ctx context.Context, s *store.Store, act store.Act, round contest.Round, suite []contest.MLP) (stored contest.Round, err error) {
	if err := round.Check(len(suite)); err != nil {
		return stored, err
	}
	now := time.Now()
	if round.Final {
		round.ClosesAt = &now
	}
	err = s.Change(ctx, fmt.Sprintf("create round %q", round.Name), func(tx store.Tx) error {
		stored, err = tx.Round(ctx, round.Name)
		if err == nil {
			return requireSame(ctx, tx, round, suite, stored)
		}
		if !errors.Is(err, contest.ErrNotFound) {
			return err
		}
		if err := CheckTruth(round, now, "add --public-truth"); err != nil {
			return err
		}
		stored = round
		stored.AwaitsStandard = round.Rules.ReferenceSpeed == 0
		if err := tx.AddRound(ctx, round, suite); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("rulebook %s, %d public and %d sealed MLPs", round.Rules.Name, round.Public.Count, round.Sealed.Count), "round create", round.Name)
	})
	return stored, err
}

func requireSame(ctx context.Context, tx store.Tx, round contest.Round, suite []contest.MLP, stored contest.Round) error {
	first, err := tx.RoundVersion(ctx, round.Name, 0)
	if err != nil {
		return err
	}
	origin, err := tx.Origin(ctx, round.Name)
	switch {
	case err != nil:
		return err
	case first.Rules != round.Rules.OrStandardOf(first.Rules) || first.Cores != round.Cores || origin.Suite != store.SuiteHash(suite, round.Public.Count):
		return contest.RefuseAs(contest.ErrConflict, "round %q exists with other rules, MLPs or cores; choose another name, or change it with `graderd round amend`", round.Name)
	case round.PublicTruth && !stored.PublicTruth:
		return contest.RefuseAs(contest.ErrConflict, "round %q exists without --public-truth; give that to `graderd round open %[1]s`", round.Name)
	case round.ClosesAt != nil && !stored.ClosedAt(time.Now()):
		return contest.RefuseAs(contest.ErrConflict, "round %q exists, and is open; close it with `graderd round close %[1]s`", round.Name)
	case origin.Settings != nil && Differences(*origin.Settings, round.Settings) == unchanged:
		return nil
	}
	if key := differingSetting(round.Settings, stored.Settings); key != "" {
		return contest.RefuseAs(contest.ErrConflict, "round %q exists with another --%s; change that with `graderd round set %[1]s`", round.Name, key)
	}
	return nil
}

// differingSetting names a flag that is given, and has another value in the round.
func differingSetting(given, has contest.Settings) string {
	switch {
	case given.Nominations != 0 && given.Nominations != has.Nominations:
		return "nominations"
	case given.DailyQuota != nil && !reflect.DeepEqual(given.DailyQuota, has.DailyQuota):
		return "daily-quota"
	case given.DailyTrials != nil && !reflect.DeepEqual(given.DailyTrials, has.DailyTrials):
		return "daily-trials"
	case given.Hidden && !has.Hidden:
		return "hidden"
	case given.OpensAt != nil && !sameDeadline(given.OpensAt, has.OpensAt):
		return "opens"
	case given.NominationsCloseAt != nil && !sameDeadline(given.NominationsCloseAt, has.NominationsCloseAt):
		return "nominations-close"
	}
	return ""
}
