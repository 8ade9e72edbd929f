package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/submission"
	"graderd/store"
)

// ErrTooLarge is wrapped by the refusal of an archive that is not even stored.
var ErrTooLarge = errors.New("the archive is larger than the limit of " + humanize.IBytes(submission.MaxArchiveBytes))

// An Intake takes submissions in, whichever way they came.
type Intake struct {
	Store   *store.Store
	Quota   int    // a participant's submissions in a day; 0 for any number
	TempDir string // where an archive waits while it is checked
}

// Take stores an archive and queues its submission; an invalid archive is accepted, and fails at once.
// If the submission gives the archive's SHA-256, that must match. Taking the same again does nothing.
func (in Intake) Take(ctx context.Context, sub contest.Submission, archive io.Reader) (err error) {
	if sub.Participant, err = contest.PersonName(sub.Participant); err != nil {
		return err
	}
	if err := errors.Join(contest.CheckID("id", sub.ID), contest.CheckRoundName(sub.Round)); err != nil {
		return err
	}
	// A refusal that no archive could avert comes before the upload.
	if _, err := in.Store.Admit(ctx, sub, in.Quota); err != nil && !errors.Is(err, store.ErrConflict) {
		return err
	}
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
	sum := hex.EncodeToString(hash.Sum(nil))
	switch {
	case err != nil:
		return err
	case size > submission.MaxArchiveBytes:
		return contest.Refuse("%w", ErrTooLarge)
	case sub.Archive != "" && sub.Archive != sum:
		return contest.Refuse("the archive's SHA-256 is %s, not %s; upload it again", sum, sub.Archive)
	}
	sub.Archive = sum
	if isNew, err := in.Store.Admit(ctx, sub, in.Quota); err != nil || !isNew {
		return err
	}
	failure, err := grader.Invalid(submission.Check(io.NewSectionReader(file, 0, size)))
	if err != nil {
		return err
	}
	return in.Store.AcceptWithArchive(ctx, sub, io.NewSectionReader(file, 0, size), in.Quota, failure)
}
