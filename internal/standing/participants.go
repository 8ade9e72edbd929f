package standing

import (
	"cmp"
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

// Chosen lists those of a participant's choices that are still in the running, or that keep their place in a round, earliest first.
func Chosen(entries []store.Candidate, keeping *contest.Round) (ids []string) {
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b store.Candidate) int { return a.SubmittedAt.Compare(b.SubmittedAt) }) {
		keeps := keeping != nil && !e.Late && keepsPlace(newFinalist(*keeping, e))
		if e.Chosen && e.State != contest.Failed && (e.State != contest.Cancelled || keeps) {
			ids = append(ids, e.Submission)
		}
	}
	return ids
}

// Choices gives a participant's choices after they nominate a submission, or take that back. It takes the submission's grading in its
// own round, and their entries there. A choice that is out of the running ends here, or a reinstatement would make it one too many.
func Choices(g contest.Grading, remove bool, entries []store.Candidate) (chosen []string, err error) {
	id, round := g.Submission.ID, g.Round
	chosen = slices.DeleteFunc(Chosen(entries, nil), func(other string) bool { return other == id })
	switch {
	case g.Submission.Trial:
		return nil, contest.RefuseAs(contest.ErrConflict, "%q is a trial, which is never ranked; submit it for real first, with `graderd promote %[1]s`", id)
	case round.Nominations == 0:
		return nil, noNominations(round.Name)
	case remove:
		return chosen, nil
	case g.State == contest.Failed || g.State == contest.Cancelled:
		return nil, contest.RefuseAs(contest.ErrConflict, "submission %q has no score; nominate another", id)
	case len(chosen) >= round.Nominations:
		return nil, contest.RefuseAs(contest.ErrConflict, "the round allows %s, and has these already: %s; remove one first",
			english.Plural(round.Nominations, "nomination", ""), strings.Join(chosen, ", "))
	}
	return append(chosen, id), nil
}

// A Nomination chooses a submission in the round that it was sent to, or takes that back.
type Nomination struct {
	Submission string
	Remove     bool
	ByAdmin    bool // who may enter it after nominations have closed, with a reason
}

// late reports whether nominations have closed in a participant's round, and refuses if that stands in the way.
func (n Nomination) late(round contest.Round, why string, now time.Time) (bool, error) {
	if !round.NominationsClosedAt(now) || round.Nominations == 0 {
		return false, nil
	}
	closed := fmt.Sprintf("the nominations of round %q closed at %s", round.Name, contest.Moment(*cmp.Or(round.NominationsEnd(), &now)))
	switch {
	case !n.ByAdmin:
		return true, contest.RefuseAs(contest.ErrClosed, "%s", closed)
	case why == "":
		return true, contest.RefuseAs(contest.ErrClosed, "%s; to enter the team's choice late, say why with --why", closed)
	}
	return true, nil
}

// Nominate does no more if it is done twice.
func Nominate(ctx context.Context, s *store.Store, act store.Act, n Nomination) error {
	submission, remove := n.Submission, n.Remove
	return s.Change(ctx, fmt.Sprintf("nominate %.100q", submission), func(tx store.Tx) error {
		g, err := ownGrading(ctx, tx, submission)
		if err != nil {
			return err
		}
		late, err := n.late(g.Round, act.Why, time.Now())
		if err != nil {
			return err
		}
		if late {
			act = act.Changing("after nominations had closed")
			if err := requireNoFinalIsUnsealed(ctx, tx, g.Round.Name); err != nil {
				return err
			}
		}
		participant := g.Submission.Participant
		entries, err := tx.Entries(ctx, g.Round.Name, participant)
		if err != nil {
			return err
		}
		chosen, err := Choices(g, remove, entries)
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

// ownGrading has the round with its participant's deadlines.
func ownGrading(ctx context.Context, tx store.Tx, submission string) (contest.Grading, error) {
	g, err := tx.OwnGrading(ctx, submission)
	if err == nil {
		g.Round, err = tx.RoundFor(ctx, g.Round, g.Submission.Participant)
	}
	return g, err
}

func requireNoFinalIsUnsealed(ctx context.Context, tx store.Tx, source string) error {
	finals, err := tx.FinalsOf(ctx, source)
	if i := slices.IndexFunc(finals, func(r contest.Round) bool { return r.Unsealed }); i >= 0 {
		return contest.RefuseAs(contest.ErrConflict, "final %q is unsealed, so no choice can change who is in it", finals[i].Name)
	}
	return err
}

// Withdrawal decides on one, given the submission's grading in its own round. Once an entry has run, it has had its feedback,
// and so it still counts for the quota.
func Withdrawal(g contest.Grading, started bool, now time.Time) (contest.Withdrawal, error) {
	if g.Round.ClosedAt(now) && !g.Submission.Trial {
		return contest.Withdrawal{}, contest.RefuseAs(contest.ErrClosed, "round %q closed at %s, so its submissions can no longer be withdrawn",
			g.Round.Name, contest.Moment(*g.Round.ClosesAt))
	}
	if g.Round.Nominations > 0 && g.Round.NominationsClosedAt(now) && !g.Submission.Trial {
		return contest.Withdrawal{}, contest.RefuseAs(contest.ErrClosed, "the nominations of round %q have closed, so its submissions can no longer be withdrawn", g.Round.Name)
	}
	return contest.Withdrawal{At: now, UsedQuota: started && g.State != contest.Parked && g.State != contest.Cancelled}, nil
}

// Withdraw takes a submission off every leaderboard for good, and stops its workers. Doing it twice does no more.
func Withdraw(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("withdraw %.100q", submission), func(tx store.Tx) error {
		g, err := ownGrading(ctx, tx, submission)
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
