package contest

import (
	"errors"
	"fmt"
)

// A Refusal is an error in what someone gave us, as opposed to a fault of ours.
// Trying again cannot help, and its text is fit to show to whoever gave the input.
type Refusal struct{ cause error }

// Refuse makes a Refusal, with the formatting of fmt.Errorf.
func Refuse(format string, args ...any) error { return &Refusal{fmt.Errorf(format, args...)} }

func (r *Refusal) Error() string { return r.cause.Error() }
func (r *Refusal) Unwrap() error { return r.cause }

// IsRefusal reports whether err is or wraps a Refusal.
func IsRefusal(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

// Doing adds to a fault what was being done, and is meant for a defer. A Refusal stays as it is worded for its reader.
func Doing(err *error, format string, args ...any) {
	if *err != nil && !IsRefusal(*err) {
		*err = fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), *err)
	}
}

// The kinds of refusal, for errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrQuota    = errors.New("over the quota")
	ErrClosed   = errors.New("the round is closed")
	ErrBanned   = errors.New("banned")
	ErrTooLarge = errors.New("too large")
)

// RefuseAs is Refuse for a refusal of one of those kinds.
func RefuseAs(kind error, format string, args ...any) error {
	return kindedError{Refuse(format, args...), kind}
}

type kindedError struct {
	error
	kind error
}

func (e kindedError) Unwrap() []error { return []error{e.error, e.kind} }
