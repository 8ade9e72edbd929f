// Package refuse words the refusals that depend on what is stored. Each has a kind, by which callers tell them apart.
package refuse

import (
	"errors"
	"time"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

// The kinds of refusal, for errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrQuota    = errors.New("over the quota")
	ErrClosed   = errors.New("the round is closed")
	ErrBanned   = errors.New("banned")
	ErrTooLarge = errors.New("too large")
)

type kindedError struct {
	error
	kind error
}

func (e kindedError) Unwrap() []error { return []error{e.error, e.kind} }

func as(kind error, format string, args ...any) error {
	return kindedError{contest.Refuse(format, args...), kind}
}

// IDTaken refuses an id that another submission has.
func IDTaken(id string) error {
	return as(ErrConflict, "submission %q exists with another archive, participant or round; use a new id", id)
}

// NotThisImport refuses to import a submission over another.
func NotThisImport(id string) error {
	return as(ErrConflict, "submission %q exists, but was not imported or has another time; correct the row, or use a new id", id)
}

// Closed refuses a submission that was sent after the deadline.
func Closed(round string, at time.Time) error {
	return as(ErrClosed, "round %q closed at %s", round, at.UTC().Format("2006-01-02 15:04:05 UTC"))
}

// Unsealed refuses a submission to an unsealed round.
func Unsealed(round string) error {
	return as(ErrClosed, "round %q was unsealed before this submission had arrived whole, and takes no more", round)
}

// UnsealedElsewhere refuses a submission whose sealed MLPs another round has shown since it was sent.
func UnsealedElsewhere(round string) error {
	return as(ErrClosed, "round %q closed, and its MLPs were unsealed, before this submission had arrived whole", round)
}

// OverQuota refuses a submission beyond the daily quota.
func OverQuota(participant string, used, quota int) error {
	return as(ErrQuota, "%q has made %d submissions today, and the quota is %d; it starts anew at 00:00 UTC", participant, used, quota)
}

// Oversized refuses a participant whose entries keep not fitting the host.
func Oversized(participant string, parked, limit int) error {
	return as(ErrQuota, "%d submissions of %q were parked within 24 hours for needing more memory than the grader has, and the limit is %d; "+
		"ask the organisers to resume or cancel them, or send a smaller entry when that time is over", parked, participant, limit)
}

// TooLarge refuses an archive that is not even stored.
func TooLarge(limit uint64) error {
	return as(ErrTooLarge, "the archive is larger than the limit of %s", humanize.IBytes(limit))
}

// Banned refuses a submission of a banned participant.
func Banned(participant string) error {
	return as(ErrBanned, "%q is banned from this contest; ask the organisers why", participant)
}

// Final refuses a submission to a final.
func Final(round string) error {
	return as(ErrClosed, "round %q is a final, which only `graderd rescore start` fills", round)
}
