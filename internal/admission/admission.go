// Package admission holds every rule on whether a submission is taken, whichever way it came. It is pure.
package admission

import (
	"errors"
	"time"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/submission"
)

// MaxOversized is how many of a participant's submissions may be parked within a day for not fitting the host.
// That is our fault and uses no quota, but finding it out takes every core of a host.
const MaxOversized = 3

// Identify checks a submission's id, names and time, and gives the participant's name its one spelling.
func Identify(sub contest.Submission) (_ contest.Submission, err error) {
	if sub.Participant, err = contest.PersonName(sub.Participant); err != nil {
		return sub, err
	}
	sub.FileName = contest.FileName(sub.FileName)
	return sub, errors.Join(contest.CheckID("id", sub.ID), contest.CheckRoundName(sub.Round), contest.CheckTime("submitted_at", sub.SubmittedAt))
}

// WithArchive gives a submission the archive that has arrived for it.
func WithArchive(sub contest.Submission, sha256 string, size int64) (contest.Submission, error) {
	switch {
	case size > submission.MaxArchiveBytes:
		return sub, contest.RefuseAs(contest.ErrTooLarge, "the archive is larger than the limit of %s", humanize.IBytes(submission.MaxArchiveBytes))
	case sub.Archive != "" && sub.Archive != sha256:
		return sub, contest.Refuse("the archive's SHA-256 is %s, not %s; upload it again", sha256, sub.Archive)
	}
	sub.Archive = sha256
	return sub, nil
}

// Decide reports whether a submission is new, or refuses it. Pay has the last word on a new one.
// An import with another archive than before is new, and takes the earlier one's place.
//
// A deadline goes by the time of sending, but an unsealing by the present: an archive may be written long after its upload began.
func Decide(sub contest.Submission, f contest.AdmissionFacts) (isNew bool, err error) {
	switch e := f.Earlier; {
	case e == nil:
	case sub.Imported && (!e.Imported || e.Round != sub.Round):
		return false, contest.RefuseAs(contest.ErrConflict, "submission %q exists, but was not imported into this round; use a new id", sub.ID)
	case sub.Imported && (e.Archive != sub.Archive || f.Banned && e.Participant != sub.Participant): // as if it were new
	case !sub.Imported && (e.Participant != sub.Participant || e.Round != sub.Round || e.Archive != sub.Archive || e.Trial != sub.Trial):
		return false, contest.RefuseAs(contest.ErrConflict, "submission %q exists with another archive, participant or round; use a new id", sub.ID)
	default:
		return false, nil
	}
	switch {
	case f.Round == nil || f.Round.Secret() && sub.Sender != contest.FromAdmin && !sub.Imported:
		err = contest.RefuseAs(contest.ErrNotFound, "there is no round %.100q", sub.Round)
	case f.Banned:
		err = contest.RefuseAs(contest.ErrBanned, "%q is banned from this contest; ask the organisers why", sub.Participant)
	case f.Round.Final:
		err = contest.RefuseAs(contest.ErrClosed, "round %q is a final, which only `graderd rescore start` fills", sub.Round)
	case sub.Imported: // another grader took it, by its own rules
	case f.ErasedAt != nil && (sub.SubmittedAt.Before(*f.ErasedAt) || sub.Sender == contest.FromParticipant && !f.HasToken):
		err = ErrErased
	case f.Round.Until(f.Grant.Until).ClosedAt(sub.SubmittedAt):
		err = contest.RefuseAs(contest.ErrClosed, "round %q closed at %s", sub.Round, contest.Moment(*f.Round.Until(f.Grant.Until).ClosesAt))
	case !f.Round.OpenedAt(sub.SubmittedAt):
		err = contest.RefuseAs(contest.ErrClosed, "round %q opens at %s", sub.Round, contest.Moment(*f.Round.OpensAt))
	case f.Round.Unsealed:
		err = contest.RefuseAs(contest.ErrClosed, "round %q was unsealed before this submission had arrived whole, and takes no more", sub.Round)
	case f.Exposed:
		err = contest.RefuseAs(contest.ErrClosed, "round %q closed, and its MLPs were unsealed, before this submission had arrived whole", sub.Round)
	case f.Oversized >= MaxOversized:
		err = contest.RefuseAs(contest.ErrQuota, "%d submissions of %q were parked within 24 hours for needing more memory than the grader has, and the limit is %d; "+
			"ask the organisers to resume or cancel them, or send a smaller entry when that time is over", f.Oversized, sub.Participant, MaxOversized)
	}
	return true, err
}

// ErrErased names nobody, since a rejection is stored.
var ErrErased = contest.RefuseAs(contest.ErrBanned, "the participant was erased while this submission was on its way")

// Promote makes the real submission of a trial's archive. Its id follows from the trial, so doing it twice does no more.
func Promote(trial contest.Grading, now time.Time) (contest.Submission, error) {
	t := trial.Submission
	sub := contest.Submission{ID: t.PromotedID(), Participant: t.Participant, Round: t.Round, Archive: t.Archive, FileName: t.FileName, SubmittedAt: now}
	if !t.Trial {
		return sub, contest.RefuseAs(contest.ErrConflict, "%q is no trial; it is a real submission already", t.ID)
	}
	if f := trial.Failure; f != nil && f.Reason == contest.InvalidSubmission {
		return sub, contest.Refuse("%s", f.Message)
	}
	return sub, nil
}
