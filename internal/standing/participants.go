package standing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/store"
)

// What participants decide about their own submissions.

func noNominations(round string) error {
	return contest.RefuseAs(contest.ErrConflict, "round %q has no nominations: every submission counts", round)
}

// Choices gives a participant's choices after they nominate a submission, or take that back. It takes the submission's grading in its
// own round, and their entries there. A choice that is out of the running ends here, or a reinstatement would make it one too many.
func Choices(g contest.Grading, remove bool, entries []store.Candidate, now time.Time) (chosen []string, err error) {
	id, round := g.Submission.ID, g.Round
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b store.Candidate) int { return a.SubmittedAt.Compare(b.SubmittedAt) }) {
		if e.Chosen && e.Submission != id && e.State != contest.Failed && e.State != contest.Cancelled {
			chosen = append(chosen, e.Submission)
		}
	}
	switch {
	case g.Submission.Trial:
		return nil, contest.RefuseAs(contest.ErrConflict, "%q is a trial, which is never ranked; submit it for real first, with `graderd promote %[1]s`", id)
	case round.Nominations == 0:
		return nil, noNominations(round.Name)
	case round.ClosedAt(now):
		return nil, contest.RefuseAs(contest.ErrClosed, "round %q closed at %s, and its nominations with it", round.Name, contest.Moment(*round.ClosesAt))
	case remove:
		return chosen, nil
	case g.State == contest.Failed || g.State == contest.Cancelled:
		return nil, contest.RefuseAs(contest.ErrConflict, "submission %q has no score; nominate another", id)
	case len(chosen) >= round.Nominations:
		return nil, contest.RefuseAs(contest.ErrConflict, "the round allows %s, and has yours already: %s; remove one first",
			english.Plural(round.Nominations, "nomination", ""), strings.Join(chosen, ", "))
	}
	return append(chosen, id), nil
}

// Nominate chooses a submission in the round that it was sent to, or takes that back. Doing it twice does no more.
func Nominate(ctx context.Context, s *store.Store, act store.Act, submission string, remove bool) error {
	return s.Change(ctx, fmt.Sprintf("nominate %.100q", submission), func(tx store.Tx) error {
		g, err := tx.OwnGrading(ctx, submission)
		if err != nil {
			return err
		}
		participant := g.Submission.Participant
		entries, err := tx.Entries(ctx, g.Round.Name, participant)
		if err != nil {
			return err
		}
		chosen, err := Choices(g, remove, entries, time.Now())
		if err != nil || g.Submission.Nominated != remove {
			return err
		}
		if err := tx.SetNominations(ctx, participant, g.Round.Name, chosen); err != nil {
			return err
		}
		if err := updateSubmissions(ctx, tx, submission); err != nil {
			return err
		}
		// Only a participant's last word is kept, so that changing their mind cannot bury the admins' acts.
		if act.Who == participant || act.Why == "" {
			if err := tx.ForgetNominations(ctx, act.Who, submission); err != nil {
				return err
			}
		}
		if remove {
			return tx.Audit(ctx, act, "nominate remove", submission)
		}
		return tx.Audit(ctx, act, "nominate", submission)
	})
}

// Withdrawal decides on one, given the submission's grading in its own round. Once an entry has run, it has had its feedback,
// and so it still counts for the quota.
func Withdrawal(g contest.Grading, started bool, now time.Time) (contest.Withdrawal, error) {
	if g.Round.ClosedAt(now) && !g.Submission.Trial {
		return contest.Withdrawal{}, contest.RefuseAs(contest.ErrClosed, "round %q closed at %s, so its submissions can no longer be withdrawn",
			g.Round.Name, contest.Moment(*g.Round.ClosesAt))
	}
	return contest.Withdrawal{At: now, UsedQuota: started && g.State != contest.Parked && g.State != contest.Cancelled}, nil
}

// Withdraw takes a submission off every leaderboard for good, and stops its workers. Doing it twice does no more.
func Withdraw(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("withdraw %.100q", submission), func(tx store.Tx) error {
		g, err := tx.OwnGrading(ctx, submission)
		if err != nil || g.Submission.Withdrawal != nil {
			return err
		}
		started, err := tx.Started(ctx, submission)
		if err != nil {
			return err
		}
		withdrawal, err := Withdrawal(g, started, time.Now())
		if err != nil {
			return err
		}
		if err := requireNoResultIsFinal(ctx, tx, submission); err != nil {
			return err
		}
		if err := tx.SetWithdrawal(ctx, submission, withdrawal); err != nil {
			return err
		}
		if err := hold(ctx, tx, submission); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "withdraw", submission)
	})
}
