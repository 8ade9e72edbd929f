package standing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/store"
)

// A submission is barred while it is disqualified, withdrawn or late. Its gradings are then held, in every round.
// That takes nothing from them, and changes nothing in which of them counts, so lifting the last bar gives all back.

func hold(ctx context.Context, tx store.Tx, submissions ...string) error {
	if err := tx.Hold(ctx, submissions); err != nil {
		return err
	}
	return updateAndAnnounce(ctx, tx, submissions...)
}

func unhold(ctx context.Context, tx store.Tx, submissions ...string) error {
	if _, err := tx.Unhold(ctx, submissions); err != nil {
		return err
	}
	return updateAndAnnounce(ctx, tx, submissions...)
}

func updateAndAnnounce(ctx context.Context, tx store.Tx, submissions ...string) error {
	if err := updateSubmissions(ctx, tx, submissions...); err != nil {
		return err
	}
	gradings, err := tx.CandidatesOf(ctx, submissions...)
	if err != nil {
		return err
	}
	return shards.Announce(ctx, tx, IDs(gradings)...)
}

// IDs numbers some gradings.
func IDs(gradings []store.Candidate) (ids []int64) {
	for _, g := range gradings {
		ids = append(ids, g.Grading)
	}
	return ids
}

// Disqualify takes a submission off every leaderboard, with the Act's reason. Doing it again replaces the reason.
func Disqualify(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("disqualify %.100q", submission), func(tx store.Tx) error { return disqualify(ctx, tx, act, submission, nil) })
}

// disqualify takes a time for one that comes back.
func disqualify(ctx context.Context, tx store.Tx, act store.Act, submission string, since *time.Time) error {
	if _, err := tx.OwnGrading(ctx, submission); err != nil {
		return err
	}
	if err := tx.SetDisqualification(ctx, []string{submission}, &contest.Disqualification{Why: act.Why, Since: since}); err != nil {
		return err
	}
	if err := hold(ctx, tx, submission); err != nil {
		return err
	}
	return tx.Audit(ctx, act, "disqualify", submission)
}

// Reinstate lifts a disqualification. The gradings stay held, until Restore or a re-score that names the submission.
func Reinstate(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("reinstate %.100q", submission), func(tx store.Tx) error {
		lifted, err := lift(ctx, tx, submission)
		if err != nil || !lifted {
			return cmp.Or(err, notDisqualified(submission))
		}
		if err := updateAndAnnounce(ctx, tx, submission); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("without its scores"), "reinstate", submission)
	})
}

// Restore lifts any disqualification, and gives the submission its scores back. What was unfinished goes on.
func Restore(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("restore %.100q", submission), func(tx store.Tx) error {
		lifted, err := lift(ctx, tx, submission)
		if err != nil {
			return err
		}
		freed, err := tx.Unhold(ctx, []string{submission})
		if err != nil || !lifted && freed == 0 {
			return cmp.Or(err, notDisqualified(submission))
		}
		if err := updateAndAnnounce(ctx, tx, submission); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("with its scores"), "reinstate", submission)
	})
}

// lift reports whether the submission was disqualified.
func lift(ctx context.Context, tx store.Tx, submission string) (bool, error) {
	g, err := tx.OwnGrading(ctx, submission)
	if err != nil || g.Submission.Disqualification == nil {
		return false, err
	}
	ban, err := tx.BanOf(ctx, g.Submission.Participant)
	if err != nil {
		return false, err
	}
	if ban != nil {
		return false, contest.RefuseAs(contest.ErrConflict, "%q is banned; lift the ban first", ban.Participant)
	}
	return true, tx.SetDisqualification(ctx, []string{submission}, nil)
}

func notDisqualified(submission string) error {
	return contest.RefuseAs(contest.ErrNotFound, "no submission %.100q is disqualified", submission)
}

// Ban disqualifies a participant's submissions with the Act's reason, and refuses further ones.
func Ban(ctx context.Context, s *store.Store, act store.Act, participant string) error {
	return s.Change(ctx, fmt.Sprintf("ban %q", participant), func(tx store.Tx) error {
		if _, err := tx.Participant(ctx, participant); err != nil {
			return err
		}
		if err := tx.AddBan(ctx, participant, act.Why); err != nil {
			return err
		}
		submissions, err := tx.SubmissionsOf(ctx, participant)
		if err != nil {
			return err
		}
		var newly, already []string
		for _, sub := range submissions {
			switch {
			case sub.Withdrawal != nil:
			case sub.Disqualification == nil || sub.Disqualification.Ban:
				newly = append(newly, sub.ID)
			default:
				already = append(already, sub.ID)
			}
		}
		if err := tx.SetDisqualification(ctx, newly, &contest.Disqualification{Why: act.Why, Ban: true}); err != nil {
			return err
		}
		// An open re-score may have named one of those.
		if err := tx.Hold(ctx, already); err != nil {
			return err
		}
		if err := hold(ctx, tx, newly...); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("disqualifies %s", english.Plural(len(newly), "submission", "")), "ban", participant)
	})
}

// Unban lifts a ban, and restores the submissions that it disqualified.
func Unban(ctx context.Context, s *store.Store, act store.Act, participant string) error {
	return s.Change(ctx, fmt.Sprintf("lift the ban of %q", participant), func(tx store.Tx) error {
		removed, err := tx.RemoveBan(ctx, participant)
		if err != nil {
			return err
		}
		if !removed {
			return contest.RefuseAs(contest.ErrNotFound, "no participant %.100q is banned", participant)
		}
		submissions, err := tx.SubmissionsOf(ctx, participant)
		if err != nil {
			return err
		}
		var banned []string
		for _, sub := range submissions {
			if sub.Disqualification != nil && sub.Disqualification.Ban {
				banned = append(banned, sub.ID)
			}
		}
		if err := tx.SetDisqualification(ctx, banned, nil); err != nil {
			return err
		}
		if err := unhold(ctx, tx, banned...); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("restores %s", english.Plural(len(banned), "submission", "")), "unban", participant)
	})
}

// MoveDeadline bars the submissions that are now late, and restores those that are in time again.
func MoveDeadline(ctx context.Context, tx store.Tx, late, inTime []string) error {
	if err := requireNoResultIsFinal(ctx, tx, late...); err != nil {
		return err
	}
	if err := tx.SetLate(ctx, late, true); err != nil {
		return err
	}
	if err := hold(ctx, tx, late...); err != nil {
		return err
	}
	if err := tx.SetLate(ctx, inTime, false); err != nil {
		return err
	}
	return unhold(ctx, tx, inTime...)
}

// requireNoResultIsFinal keeps what happens in a source round from changing an unsealed final.
func requireNoResultIsFinal(ctx context.Context, tx store.Tx, submissions ...string) error {
	gradings, err := tx.CandidatesOf(ctx, submissions...)
	if err != nil {
		return err
	}
	rounds, err := tx.Rounds(ctx)
	if err != nil {
		return err
	}
	for _, g := range gradings {
		if g.Current && slices.ContainsFunc(rounds, func(r contest.Round) bool { return r.Name == g.Round && r.Final && r.Unsealed }) {
			return contest.RefuseAs(contest.ErrConflict, "submission %q has run in a final that is unsealed; only an admin can take it out now, with `graderd disqualify %[1]s`", g.Submission)
		}
	}
	return nil
}
