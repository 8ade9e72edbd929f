// Package intake is the one door by which submissions come in, from NATS and from HTTP. Package admission has the rules.
//
// The rules are asked up to three times: before the archive is read, so that a refusal comes early; before it is
// stored; and in the transaction that accepts it. Only the last answer is final.
package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/refuse"
	"graderd/internal/submission"
	"graderd/store"
)

// An Intake takes submissions in, whichever way they came.
type Intake struct {
	Store   *store.Store
	Quota   int    // a participant's submissions in a day; 0 for any number
	Trials  int    // likewise
	TempDir string // where an archive waits while it is checked
}

// A Source passes an archive to use.
type Source func(use func(io.Reader) error) error

// Take is TakeFrom for an archive that is at hand.
func (in Intake) Take(ctx context.Context, sub contest.Submission, archive io.Reader) error {
	return in.TakeFrom(ctx, sub, func(use func(io.Reader) error) error { return use(archive) })
}

// TakeFrom stores an archive and queues its submission; an invalid archive is accepted, and fails at once.
// If the submission gives the archive's SHA-256, that must match. Taking the same again does nothing.
func (in Intake) TakeFrom(ctx context.Context, sub contest.Submission, source Source) (err error) {
	defer contest.Doing(&err, "take submission %.100q in", sub.ID)
	if sub, err = admission.Identify(sub); err != nil {
		return err
	}
	isNew, err := in.Admit(ctx, sub)
	// Only the archive's hash can tell a repeat from another submission under the same id.
	if undecided := sub.Archive == "" && errors.Is(err, refuse.ErrConflict); !undecided && (err != nil || !isNew) {
		return err
	}
	return source(func(archive io.Reader) error { return in.accept(ctx, sub, archive) })
}

// Admit reports whether a submission is new, or refuses it as things stand. It changes nothing.
func (in Intake) Admit(ctx context.Context, sub contest.Submission) (isNew bool, err error) {
	return in.Store.Admit(ctx, sub, in.quota(sub))
}

func (in Intake) quota(sub contest.Submission) int {
	if sub.Trial {
		return in.Trials
	}
	return in.Quota
}

// Promote submits a trial's archive for real, and returns the submission's id.
func (in Intake) Promote(ctx context.Context, trial contest.Grading, byAdmin bool) (string, error) {
	sub, err := admission.Promote(trial, time.Now())
	if sub.ByAdmin = byAdmin; err != nil {
		return "", err
	}
	return sub.ID, in.Store.Accept(ctx, sub, in.Quota, nil)
}

func (in Intake) accept(ctx context.Context, sub contest.Submission, archive io.Reader) error {
	file, err := in.spool(copying(archive))
	if err != nil {
		return err
	}
	defer file.Close()
	if sub, err = admission.WithArchive(sub, file.sha256, file.size); err != nil {
		return err
	}
	if isNew, err := in.Admit(ctx, sub); err != nil || !isNew {
		return err
	}
	failure, err := submission.Invalid(submission.Check(file.content()))
	if err != nil {
		return fmt.Errorf("check the archive: %w", err)
	}
	return in.Store.AcceptWithArchive(ctx, sub, file.content(), in.quota(sub), failure)
}
