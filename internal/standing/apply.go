package standing

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/store"
)

// Applying and reverting change a re-score's state, and for an amendment which version of the round is in force. Choose does the rest.

// conclude moves a re-score from one state to another, along with what fn does. That is a store.LongChange.
func conclude(ctx context.Context, s *store.Store, act store.Act, id int64, verb string, from, to contest.RescoreState, fn func(store.Tx, contest.Rescore) error) error {
	return s.LongChange(ctx, fmt.Sprint(verb, " re-score ", id), func(tx store.Tx) error {
		r, err := tx.Rescore(ctx, id)
		if err != nil || r.State == to { // so that a command whose answer was lost can be repeated
			return err
		}
		if r.State != from {
			return contest.RefuseAs(contest.ErrConflict, "re-score %d is %s; only one that is %s can be %s", id, r.State, from, to)
		}
		if err := fn(tx, r); err != nil {
			return err
		}
		what := fmt.Sprintf("the re-score of round %s into round %s", r.From, r.To)
		if r.Amendment {
			what = "the amendment of round " + r.To
		}
		return tx.Audit(ctx, act.Changing("%s, with %s, is %s", what, english.Plural(r.Total, "grading", ""), to), "rescore "+verb, id)
	})
}

// Apply makes a finished re-score's gradings count in its target round, but for any that were left out.
// Seen, unless it is empty, is the digest of the preview that the admin has looked at.
func Apply(ctx context.Context, s *store.Store, act store.Act, id int64, seen string) error {
	return conclude(ctx, s, act, id, "apply", contest.RescoreOpen, contest.RescoreApplied, func(tx store.Tx, r contest.Rescore) error {
		if err := checkApplicable(r); err != nil {
			return err
		}
		if _, err := withoutOtherAmendment(ctx, tx, r); err != nil {
			return err
		}
		effect, err := foresee(ctx, tx.Queries, r)
		if err != nil {
			return err
		}
		if seen != "" && seen != effect.Digest {
			return contest.RefuseAs(contest.ErrConflict, "re-score %d would now do something else than the preview showed; look at it again, and then apply it", id)
		}
		if err := requireArchives(ctx, tx, r, effect.Waiting); err != nil {
			return err
		}
		effect.Rescore.Why, effect.Rescore.Selection = "", contest.Selection{}
		if err := tx.SetEffect(ctx, id, effect); err != nil {
			return err
		}
		if err := liftDisqualifications(ctx, tx, act, id, effect.lifts); err != nil {
			return err
		}
		if err := enact(ctx, tx, r, contest.RescoreApplied, r.ToAmendment); err != nil {
			return err
		}
		if err := requireNoNewcomer(ctx, tx, r); err != nil {
			return err
		}
		return updateSubmissions(ctx, tx, effect.lifts...)
	})
}

// requireNoNewcomer refuses if a submission was sent during the apply, and has joined a re-score that would have had to wait for it.
func requireNoNewcomer(ctx context.Context, tx store.Tx, r contest.Rescore) error {
	if r.From == r.To {
		return nil
	}
	now, err := tx.Rescore(ctx, r.ID)
	if err == nil && now.Total != r.Total {
		return contest.RefuseAs(contest.ErrConflict, "a new submission has just joined re-score %d; wait until it is graded, and apply again", r.ID)
	}
	return err
}

func checkApplicable(r contest.Rescore) error {
	switch {
	case r.Outdated:
		return contest.RefuseAs(contest.ErrConflict, "round %q was amended after re-score %d started, so its scores no longer hold there; "+
			"run `graderd rescore cancel %[2]d`, and start it again", r.To, r.ID)
	case !r.Finished():
		return contest.RefuseAs(contest.ErrConflict, "%d of the re-score's %d gradings have not ended, and %d of those are parked; wait for them, or retry or cancel them",
			r.Total-r.Ended-r.Late, r.Total, r.Parked)
	}
	return nil
}

// requireArchives refuses an amendment that would take an entry's score for good, as it has left the entry out and nothing can run it again.
func requireArchives(ctx context.Context, tx store.Tx, r contest.Rescore, waiting []string) error {
	dropped, err := tx.WithoutArchives(ctx, waiting)
	if r.Amendment && len(dropped) > 0 {
		return contest.RefuseAs(contest.ErrConflict, "submission %q would lose its score, since it must run again but its archive was dropped; "+
			"run `graderd rescore cancel %d`", dropped[0], r.ID)
	}
	return err
}

func liftDisqualifications(ctx context.Context, tx store.Tx, act store.Act, rescore int64, submissions []string) error {
	if err := tx.NoteLifts(ctx, rescore, submissions); err != nil {
		return err
	}
	for _, submission := range submissions {
		if err := tx.Audit(ctx, act.Changing("by re-score %d", rescore), "reinstate", submission); err != nil {
			return err
		}
	}
	return tx.SetDisqualification(ctx, submissions, nil)
}

// Revert undoes Apply.
func Revert(ctx context.Context, s *store.Store, act store.Act, id int64) error {
	return conclude(ctx, s, act, id, "revert", contest.RescoreApplied, contest.RescoreReverted, func(tx store.Tx, r contest.Rescore) error {
		rescores, err := withoutOtherAmendment(ctx, tx, r)
		if err != nil {
			return err
		}
		gradings, err := tx.Candidates(ctx, r.To)
		if err != nil {
			return err
		}
		round, err := tx.Round(ctx, r.To)
		if err != nil {
			return err
		}
		later := Overtaker(gradings, numbers(inForce(rescores)), id)
		if r.Amendment && round.Amendment != id {
			later = cmp.Or(later, round.Amendment)
		}
		if later != 0 {
			return contest.RefuseAs(contest.ErrConflict, "re-score %d has since replaced some of these gradings; revert that one first", later)
		}

		lifts, err := tx.Lifts(ctx, id)
		if err != nil {
			return err
		}
		for _, l := range lifts {
			if err := tx.Halt(ctx); err != nil {
				return err
			}
			if err := disqualify(ctx, tx, store.Act{Who: act.Who, Why: l.Why}, l.Submission, l.Since); err != nil {
				return err
			}
		}
		if err := enact(ctx, tx, r, contest.RescoreReverted, r.FromAmendment); err != nil {
			return err
		}
		return stopUnscored(ctx, tx, gradings, id)
	})
}

// enact stores a re-score's new state and, if it is an amendment, the version of the round that then holds. It halts.
func enact(ctx context.Context, tx store.Tx, r contest.Rescore, state contest.RescoreState, version int64) error {
	if err := tx.SetRescoreState(ctx, r.ID, state); err != nil {
		return err
	}
	if !r.Amendment {
		round, err := tx.Round(ctx, r.To)
		if err != nil {
			return err
		}
		return updateRound(ctx, tx, round)
	}
	round, err := tx.RoundVersion(ctx, r.To, version)
	if err != nil {
		return err
	}
	if err := tx.UpdateRound(ctx, round); err != nil {
		return err
	}
	return updateRound(ctx, tx, round)
}

// CancelRescore stops an open re-score. What it has graded is kept, unseen.
func CancelRescore(ctx context.Context, s *store.Store, act store.Act, id int64) error {
	return conclude(ctx, s, act, id, "cancel", contest.RescoreOpen, contest.RescoreCancelled, func(tx store.Tx, r contest.Rescore) error {
		if err := tx.Halt(ctx); err != nil {
			return err
		}
		gradings, err := tx.Candidates(ctx, r.To)
		if err != nil {
			return err
		}
		if err := tx.Stop(ctx, IDs(unscored(gradings, id)), contest.Obsolete); err != nil {
			return err
		}
		return tx.SetRescoreState(ctx, id, contest.RescoreCancelled)
	})
}

// unscored lists the gradings of a re-score's lines that are unfinished, or would go on after a hold.
func unscored(gradings []store.Candidate, rescore int64) (left []store.Candidate) {
	for _, g := range gradings {
		if g.Basis == rescore && g.FullScore == nil && (!g.State.Ended() || g.Stop == contest.Held) {
			left = append(left, g)
		}
	}
	return left
}

// stopUnscored takes gradings that were read before the halt, and so may have ended since.
func stopUnscored(ctx context.Context, tx store.Tx, gradings []store.Candidate, rescore int64) error {
	var submissions []string
	for _, g := range unscored(gradings, rescore) {
		submissions = append(submissions, g.Submission)
	}
	gradings, err := tx.CandidatesOf(ctx, submissions...)
	if err != nil {
		return err
	}
	return tx.Stop(ctx, IDs(unscored(gradings, rescore)), contest.Obsolete)
}

// withoutOtherAmendment lists the target's re-scores. It refuses while another is an open amendment, which rests on the gradings that count.
func withoutOtherAmendment(ctx context.Context, tx store.Tx, r contest.Rescore) ([]contest.Rescore, error) {
	rescores, err := tx.RescoresInto(ctx, r.To)
	if open := OpenAmendment(rescores); open != 0 && open != r.ID {
		return nil, AmendmentOpen(r.To, open)
	}
	return rescores, err
}

// OpenAmendment is the number of the one among a round's re-scores, or 0.
func OpenAmendment(rescores []contest.Rescore) int64 {
	for _, r := range rescores {
		if r.Amendment && r.State == contest.RescoreOpen {
			return r.ID
		}
	}
	return 0
}

// AmendmentOpen refuses a second change to a round.
func AmendmentOpen(round string, rescore int64) error {
	return contest.RefuseAs(contest.ErrConflict, "round %q is being amended by re-score %d; apply or cancel that one first", round, rescore)
}
