package rounds

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
	"graderd/internal/standing"
	"graderd/store"
)

// An Amendment is what an admin wants to change in a round. What is not set stays.
type Amendment struct {
	Rules *contest.Rulebook
	// Shown, if set, is the rulebook that was edited. Only the keys in which Rules differs from it then change.
	Shown *contest.Rulebook
	Drop  []string // splits, ranges of one, or numbers of MLPs
	Truth Bake
}

// Amend starts the re-score that changes a round, and returns the round as it would be.
func Amend(ctx context.Context, s *store.Store, act store.Act, name string, a Amendment) (r contest.Rescore, amended contest.Round, err error) {
	round, err := s.Round(ctx, name)
	if err != nil {
		return r, amended, err
	}
	if amended, err = drop(round, a.Drop); err != nil {
		return r, amended, err
	}
	if len(a.Drop) > 0 {
		if err := updateNoise(ctx, s, &amended); err != nil {
			return r, amended, err
		}
	}
	if a.Rules != nil {
		shown := *cmp.Or(a.Shown, &round.Rules)
		if amended.Rules, err = Merge(shown, a.Rules.OrStandardOf(shown), round.Rules); err != nil {
			return r, amended, err
		}
		if rules := amended.Rules; rules.Width != round.Rules.Width || rules.Depth != round.Rules.Depth {
			return r, amended, contest.Refuse("the rules are for %dx%d, but the MLPs of round %s are %dx%d; for other MLPs, create another round",
				rules.Width, rules.Depth, name, round.Rules.Width, round.Rules.Depth)
		}
	}
	if a.Truth != nil {
		if err := replaceTruth(ctx, s, &amended, a.Truth); err != nil {
			return r, amended, err
		}
	}
	if sameVersion(round, amended) {
		return r, amended, contest.Refuse("that would change nothing; give other rules, MLPs to drop, or better truth")
	}
	err = s.Change(ctx, fmt.Sprintf("amend round %q", name), func(tx store.Tx) error {
		id, err := startAmendment(ctx, tx, act, amended)
		if err != nil {
			return err
		}
		r, err = tx.Rescore(ctx, id)
		return err
	})
	return r, amended, err
}

// startAmendment takes a round that was read under its present amendment. While the very same is open, it returns that one's number.
//
// An amendment starts with the gradings that have ended, and others join it as they end. Applying it waits only for the first,
// so a stream of submissions cannot hold it up.
func startAmendment(ctx context.Context, tx store.Tx, act store.Act, amended contest.Round) (int64, error) {
	round, err := tx.Round(ctx, amended.Name)
	if err != nil {
		return 0, err
	}
	if round.Amendment != amended.Amendment {
		return 0, contest.RefuseAs(contest.ErrConflict, "round %q was amended meanwhile; look at it, and try again", round.Name)
	}
	rescores, err := tx.RescoresInto(ctx, round.Name)
	if err != nil {
		return 0, err
	}
	if open := standing.OpenAmendment(rescores); open != 0 {
		other, err := tx.RoundVersion(ctx, round.Name, open)
		if err == nil && !sameVersion(other, amended) {
			err = standing.AmendmentOpen(round.Name, open)
		}
		return open, err
	}

	if amended.Amendment, err = tx.NewRescoreID(ctx); err != nil {
		return 0, err
	}
	if err := tx.AddVersion(ctx, amended); err != nil {
		return 0, err
	}
	r := contest.Rescore{ID: amended.Amendment, From: round.Name, To: round.Name, Reuse: true, Why: act.Why, FromAmendment: round.Amendment, ToAmendment: amended.Amendment}
	if err := tx.AddRescore(ctx, r); err != nil {
		return 0, err
	}
	entries, err := tx.Entries(ctx, round.Name, standing.Everyone)
	if err != nil {
		return 0, err
	}
	entries = slices.DeleteFunc(entries, func(e store.Candidate) bool { return !standing.Amendable(e) })
	if err := tx.AddToRescore(ctx, r, standing.IDs(entries), false); err != nil {
		return 0, err
	}
	act = act.Changing("%s", describeAmendment(round, amended))
	return r.ID, tx.Audit(ctx, act, "round amend", fmt.Sprintf("%s: re-score %d, of %s", round.Name, r.ID, english.Plural(len(entries), "submission", "")))
}

func sameVersion(a, b contest.Round) bool {
	return a.Rules == b.Rules && a.Dataset == b.Dataset && reflect.DeepEqual(a.Public, b.Public) && reflect.DeepEqual(a.Sealed, b.Sealed) &&
		reflect.DeepEqual(a.Extensions, b.Extensions)
}

func describeAmendment(round, amended contest.Round) string {
	var changes []string
	if round.Rules != amended.Rules {
		changes = append(changes, Differences(rulebook.Explicit(round.Rules), rulebook.Explicit(amended.Rules)))
	}
	for _, position := range amended.Dropped() {
		if !slices.Contains(round.Dropped(), position) && position < round.End() {
			changes = append(changes, fmt.Sprint("drops MLP ", position))
		}
	}
	for _, e := range amended.Extensions[len(round.Extensions):] {
		changes = append(changes, fmt.Sprintf("adds %s for %s", english.Plural(e.Count, "MLP", "MLPs"), cmp.Or(some(e.Submissions), "all")))
	}
	if round.Public.Bake != amended.Public.Bake || round.Sealed.Bake != amended.Sealed.Bake {
		changes = append(changes, "replaces truth")
	}
	return strings.Join(changes, ", ")
}
