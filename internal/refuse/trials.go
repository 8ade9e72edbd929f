package refuse

import "time"

// OverTrials refuses a trial beyond the daily quota.
func OverTrials(participant string, used, quota int) error {
	return as(ErrQuota, "%q has made %d trials today, and the quota is %d; it starts anew at 00:00 UTC", participant, used, quota)
}

// OnlyATrial refuses to treat a trial as a submission.
func OnlyATrial(id string) error {
	return as(ErrConflict, "%q is a trial, which is never ranked; submit it for real first, with `graderd promote %[1]s`", id)
}

// NoTrial refuses to promote a real submission.
func NoTrial(id string) error {
	return as(ErrConflict, "%q is no trial; it is a real submission already", id)
}

// WithdrawalsClosed refuses to change the field after the deadline.
func WithdrawalsClosed(round string, at time.Time) error {
	return as(ErrClosed, "round %q closed at %s, so its submissions can no longer be withdrawn", round, at.UTC().Format("2006-01-02 15:04:05 UTC"))
}

// Withdrawn refuses to re-score what its participant has taken back.
func Withdrawn(id string) error {
	return as(ErrConflict, "submission %q was withdrawn; leave it out", id)
}
