package refuse

import "graderd/internal/contest"

// NoRound refuses a round that does not exist.
func NoRound(name string) error {
	return as(ErrNotFound, "there is no round %.100q", name)
}

// NoSubmission refuses a submission that does not exist.
func NoSubmission(id string) error {
	return as(ErrNotFound, "there is no submission %.100q", id)
}

// NoGrading refuses a grading that the submission does not have.
func NoGrading(submission string) error {
	return as(ErrNotFound, "submission %q has no such grading", submission)
}

// NoRescore refuses a re-score that does not exist.
func NoRescore(id int64) error {
	return as(ErrNotFound, "there is no re-score %d", id)
}

// NoToken refuses the number of a token that does not exist.
func NoToken(id int64) error {
	return as(ErrNotFound, "there is no token %d", id)
}

// UnknownSecret refuses a secret that no valid token has.
func UnknownSecret() error {
	return as(ErrNotFound, "the token is unknown or revoked")
}

// NotInRound refuses to re-score a submission of another round.
func NotInRound(round, submission string) error {
	return as(ErrNotFound, "round %q has no submission %.100q", round, submission)
}

// NothingSelected refuses an empty re-score.
func NothingSelected(round string) error {
	return as(ErrNotFound, "no submission of round %q matches", round)
}

// NothingUnfinished refuses to cancel what has ended.
func NothingUnfinished(submission string) error {
	return as(ErrNotFound, "no submission %.100q is waiting, running or parked", submission)
}

// NothingUnfinishedIn refuses the same within one re-score.
func NothingUnfinishedIn(submission string, rescore int64) error {
	return as(ErrNotFound, "no submission %.100q is waiting, running or parked in re-score %d", submission, rescore)
}

// NothingParked refuses to retry what is not parked.
func NothingParked() error {
	return as(ErrNotFound, "nothing of that is parked; `graderd queue` lists what is")
}

// NoUpdates refuses to drop updates that are not there.
func NoUpdates(submission string) error {
	return as(ErrNotFound, "no submission %.100q has an update that waits for AIcrowd", submission)
}

// NotDisqualified refuses to reinstate a submission in good standing.
func NotDisqualified(submission string) error {
	return as(ErrNotFound, "no submission %.100q is disqualified", submission)
}

// RoundDiffers refuses to create another round under a name.
func RoundDiffers(name string) error {
	return as(ErrConflict, "round %q exists with other rules, MLPs or cores; choose another name, or change it with `graderd round amend`", name)
}

// ClosedForGood refuses to move the deadline of an unsealed round.
func ClosedForGood(round string) error {
	return as(ErrConflict, "round %q is unsealed, and so closed for good; create another for further submissions", round)
}

// WouldLeak refuses an unsealing that would show the MLPs of an open round.
func WouldLeak(open string, mlps int) error {
	return as(ErrConflict, "round %q is open and seals %d of the same MLPs, which this would give away; close that round first", open, mlps)
}

// WrongState refuses a step that a re-score cannot take from where it is.
func WrongState(rescore int64, is, from, to contest.RescoreState) error {
	return as(ErrConflict, "re-score %d is %s; only one that is %s can be %s", rescore, is, from, to)
}

// Unfinished refuses to apply a re-score that is still at work.
func Unfinished(left, total, parked int) error {
	return as(ErrConflict, "%d of the re-score's %d gradings have not ended, and %d of those are parked; wait for them, or retry or cancel them", left, total, parked)
}

// Replaced refuses to revert re-scores out of order.
func Replaced(later int64) error {
	return as(ErrConflict, "re-score %d has since replaced some of these gradings; revert that one first", later)
}

// AmendmentOpen refuses a second change to a round.
func AmendmentOpen(round string, rescore int64) error {
	return as(ErrConflict, "round %q is being amended by re-score %d; apply or cancel that one first", round, rescore)
}

// AmendedMeanwhile refuses an amendment that would undo another unseen.
func AmendedMeanwhile(round string) error {
	return as(ErrConflict, "round %q was amended meanwhile; look at it, and try again", round)
}

// OldHost refuses what a host of an earlier release would get wrong.
func OldHost(name string) error {
	return as(ErrConflict, "host %q runs an earlier graderd, which would get this wrong; upgrade or stop it first", name)
}

// UnknownRole refuses a token for a role that is none of the known ones.
func UnknownRole[Role ~string](role, a, b, c Role) error {
	return contest.Refuse("the role is %.100q; it must be %s, %s or %s", role, a, b, c)
}

// BadDatabaseURL does not repeat the URL, which may hold a password.
func BadDatabaseURL() error {
	return contest.Refuse("postgres.url is not a valid connection string, or names a file that cannot be read")
}

// NewerSchema refuses a database that a later graderd has migrated.
func NewerSchema(have, known int64) error {
	return contest.Refuse("the database has schema version %d, but this graderd knows only up to %d; upgrade graderd", have, known)
}
