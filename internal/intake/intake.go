// Package intake is the one door by which submissions come in, from NATS and from HTTP. Package admission has the rules.
//
// The rules are asked up to three times: before the archive is read, so that a refusal comes early; before it is
// stored; and in the transaction that accepts it. Only the last answer is final.
package intake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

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
	isNew, err := in.Store.Admit(ctx, sub, in.Quota)
	// Only the archive's hash can tell a repeat from another submission under the same id.
	if undecided := sub.Archive == "" && errors.Is(err, refuse.ErrConflict); !undecided && (err != nil || !isNew) {
		return err
	}
	return source(func(archive io.Reader) error { return in.accept(ctx, sub, archive) })
}

func (in Intake) accept(ctx context.Context, sub contest.Submission, archive io.Reader) error {
	file, err := os.CreateTemp(in.TempDir, "intake-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil { // so that no crash can leave it behind
		return err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(archive, submission.MaxArchiveBytes+1))
	if err != nil {
		return err
	}
	if sub, err = admission.WithArchive(sub, hex.EncodeToString(hash.Sum(nil)), size); err != nil {
		return err
	}
	if isNew, err := in.Store.Admit(ctx, sub, in.Quota); err != nil || !isNew {
		return err
	}
	failure, err := submission.Invalid(submission.Check(io.NewSectionReader(file, 0, size)))
	if err != nil {
		return fmt.Errorf("check the archive: %w", err)
	}
	return in.Store.AcceptWithArchive(ctx, sub, io.NewSectionReader(file, 0, size), in.Quota, failure)
}
