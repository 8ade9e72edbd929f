// Package admission holds every rule on whether a submission is taken, whichever way it came. It is pure.
package admission

import (
	"cmp"
	"errors"
	"time"

	"graderd/internal/contest"
	"graderd/internal/refuse"
	"graderd/internal/submission"
)

// MaxOversized is how many of a participant's submissions may be parked within a day for not fitting the host.
// That is our fault and uses no quota, but finding it out takes every core of a host.
const MaxOversized = 3

// MaxFree is how many of a participant's invalid archives and early withdrawals in a day use no quota. Each is stored all the same.
const MaxFree = 20

// Identify checks a submission's id and names, and gives the participant's name its one spelling.
func Identify(sub contest.Submission) (_ contest.Submission, err error) {
	if sub.Participant, err = contest.PersonName(sub.Participant); err != nil {
		return sub, err
	}
	sub.FileName = contest.FileName(sub.FileName)
	return sub, errors.Join(contest.CheckID("id", sub.ID), contest.CheckRoundName(sub.Round))
}

// WithArchive gives a submission the archive that has arrived for it.
func WithArchive(sub contest.Submission, sha256 string, size int64) (contest.Submission, error) {
	switch {
	case size > submission.MaxArchiveBytes:
		return sub, refuse.TooLarge(submission.MaxArchiveBytes)
	case sub.Archive != "" && sub.Archive != sha256:
		return sub, contest.Refuse("the archive's SHA-256 is %s, not %s; upload it again", sha256, sub.Archive)
	}
	sub.Archive = sha256
	return sub, nil
}

// Facts are what is stored that bears on one submission.
type Facts struct {
	Earlier *contest.Submission // under the same id
	Round   *contest.Round      // nil if there is none of that name
	// Exposed is set if another round has unsealed some of this one's sealed MLPs since the submission was sent.
	Exposed bool
	// Counts of the participant's submissions: those of the same UTC day that use the same quota, and those parked as oversized.
	Today, Oversized int
	Banned           bool
}

// Decide reports whether a submission is new, or refuses it. The quota is the hosts' for its kind, and 0 is none.
//
// A deadline goes by the time of sending, but an unsealing by the present: an archive may be written long after its upload began.
func Decide(sub contest.Submission, quota int, f Facts) (isNew bool, err error) {
	if e := f.Earlier; e != nil {
		if e.Participant != sub.Participant || e.Round != sub.Round || e.Archive != sub.Archive || e.Trial != sub.Trial {
			return false, refuse.IDTaken(sub.ID)
		}
		if sub.Imported && (!e.Imported || !e.SubmittedAt.Equal(sub.SubmittedAt)) {
			return false, refuse.NotThisImport(sub.ID)
		}
		return false, nil
	}
	switch {
	case f.Round == nil || f.Round.Secret() && !sub.ByAdmin && !sub.Imported:
		err = refuse.NoRound(sub.Round)
	case f.Banned:
		err = refuse.Banned(sub.Participant)
	case f.Round.Final:
		err = refuse.Final(sub.Round)
	case sub.Imported: // another grader took it, by its own rules
	case f.Round.ClosedAt(sub.SubmittedAt):
		err = refuse.Closed(sub.Round, *f.Round.ClosesAt)
	case f.Round.Unsealed:
		err = refuse.Unsealed(sub.Round)
	case f.Exposed:
		err = refuse.UnsealedElsewhere(sub.Round)
	case f.Oversized >= MaxOversized:
		err = refuse.Oversized(sub.Participant, f.Oversized, MaxOversized)
	case sub.Trial && quota > 0 && f.Today >= quota:
		err = refuse.OverTrials(sub.Participant, f.Today, quota)
	case !sub.Trial && Quota(f.Round.Settings, quota) > 0 && f.Today >= Quota(f.Round.Settings, quota):
		err = refuse.OverQuota(sub.Participant, f.Today, Quota(f.Round.Settings, quota))
	}
	return true, err
}

// Quota is the round's own daily quota, or else the hosts'.
func Quota(round contest.Settings, hosts int) int { return *cmp.Or(round.DailyQuota, &hosts) }

// Nominate refuses a change to a participant's nominations. It takes the submission's grading in its own round, and their other choices.
func Nominate(g contest.Grading, remove bool, others []string, now time.Time) error {
	switch round := g.Round; {
	case g.Submission.Trial:
		return refuse.OnlyATrial(g.Submission.ID)
	case round.Nominations == 0:
		return refuse.NoNominations(round.Name)
	case round.ClosedAt(now):
		return refuse.NominationsClosed(round.Name, *round.ClosesAt)
	case remove:
		return nil
	case g.State == contest.Failed || g.State == contest.Cancelled:
		return refuse.CannotNominate(g.Submission.ID, g.State)
	case len(others) >= round.Nominations:
		return refuse.TooManyNominations(round.Nominations, others)
	}
	return nil
}

// Withdraw decides on a withdrawal, given the submission's grading in its own round. Once an entry has run, it has had its feedback,
// and so it still counts for the quota.
func Withdraw(g contest.Grading, started bool, now time.Time) (contest.Withdrawal, error) {
	if g.Round.ClosedAt(now) && !g.Submission.Trial {
		return contest.Withdrawal{}, refuse.WithdrawalsClosed(g.Round.Name, *g.Round.ClosesAt)
	}
	return contest.Withdrawal{At: now, UsedQuota: started && g.State != contest.Parked && g.State != contest.Cancelled}, nil
}

// Promote makes the real submission of a trial's archive. Its id follows from the trial, so doing it twice does no more.
func Promote(trial contest.Grading, now time.Time) (contest.Submission, error) {
	t := trial.Submission
	sub := contest.Submission{ID: contest.DerivedID(t.ID, t.LinkKey), Participant: t.Participant, Round: t.Round, Archive: t.Archive, FileName: t.FileName, SubmittedAt: now}
	if !t.Trial {
		return sub, refuse.NoTrial(t.ID)
	}
	if f := trial.Failure; f != nil && f.Reason == contest.InvalidSubmission {
		return sub, contest.Refuse("%s", f.Message)
	}
	return sub, nil
}
