package refuse

import (
	"strings"
	"time"

	"graderd/internal/contest"
)

// NoNominations refuses to nominate in a round that ranks every submission.
func NoNominations(round string) error {
	return as(ErrConflict, "round %q has no nominations: every submission counts", round)
}

// NominationsClosed refuses to nominate after the deadline.
func NominationsClosed(round string, at time.Time) error {
	return as(ErrClosed, "round %q closed at %s, and its nominations with it", round, at.UTC().Format("2006-01-02 15:04:05 UTC"))
}

// CannotNominate refuses a submission that will have no score.
func CannotNominate(id string, state contest.State) error {
	return as(ErrConflict, "submission %q has the status %s and no score; nominate another", id, state)
}

// TooManyNominations refuses one more than the round allows.
func TooManyNominations(places int, chosen []string) error {
	return as(ErrConflict, "the round allows %d nomination(s), and has yours already: %s; remove one first", places, strings.Join(chosen, ", "))
}

// NominationsFixed refuses to change what an unsealed round's ranking rests on.
func NominationsFixed(round string) error {
	return as(ErrConflict, "round %q is unsealed, so its number of nominations can no longer change", round)
}

// EmptyFinal refuses to unseal a final too soon.
func EmptyFinal(round string) error {
	return as(ErrConflict, "the final %q has no applied gradings, and unsealing cannot be undone; fill it with a re-score, and apply that first", round)
}

// NoParticipant refuses a name that nobody has.
func NoParticipant(name string) error {
	return as(ErrNotFound, "there is no participant %.100q; names differ by case", name)
}

// NotBanned refuses to lift a ban that is not there.
func NotBanned(name string) error {
	return as(ErrNotFound, "no participant %.100q is banned", name)
}

// StillBanned refuses to bring back a submission of a banned participant.
func StillBanned(name string) error {
	return as(ErrConflict, "%q is banned; lift the ban first", name)
}

// NotCleared refuses to reopen what is open.
func NotCleared(submission string) error {
	return as(ErrNotFound, "no submission %.100q is cleared", submission)
}

// NomineesMissing refuses to unseal a final that would leave nominated submissions out.
func NomineesMissing(final string, ids []string) error {
	return as(ErrConflict, "final %q has no result for %d nominated submission(s); re-score them into it with --ids %.1000s, and apply that", final, len(ids), strings.Join(ids, ","))
}

// WouldLeakFinal refuses an unsealing that would show the MLPs of a final before its own.
func WouldLeakFinal(final string, mlps int) error {
	return as(ErrConflict, "final %q seals %d of the same MLPs, which this would give away; unseal the final first", final, mlps)
}
