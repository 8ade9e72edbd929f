package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/refuse"
	"graderd/internal/submission"
)

// TakeFromPerson is Take for someone who waits for the answer, and may send the same twice. It takes one .py file too, and refuses what
// is no entry. A submission with no id gets one from its content and the form, which tells one sending from another. It returns the id.
func (in Intake) TakeFromPerson(ctx context.Context, sub contest.Submission, form string, content io.Reader) (id string, err error) {
	defer contest.Doing(&err, "take %.100q in", sub.FileName)
	named, source := sub.ID != "", submission.IsSource(sub.FileName)
	sub.ID = cmp.Or(sub.ID, contest.NewID())
	if sub, err = admission.Identify(sub); err != nil {
		return "", err
	}
	// The first of two clicks may have used the last of the quota.
	if _, err := in.Admit(ctx, sub); err != nil && !errors.Is(err, refuse.ErrQuota) && !errors.Is(err, refuse.ErrConflict) {
		return "", err
	}
	file, err := in.spool(copying(content))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if sent := file.content(); source {
		if file, err = in.spool(func(w io.Writer) error { return submission.PackSource(sent, sent.Size(), w) }); err != nil {
			return "", err
		}
		defer file.Close()
	}
	if sub, err = admission.WithArchive(sub, file.sha256, file.size); err != nil {
		return "", err
	}
	if !named && form != "" {
		sub.ID = contest.DerivedID(form, sub.Participant, sub.Round, sub.Archive, fmt.Sprint(sub.Trial))
	}
	if isNew, err := in.Admit(ctx, sub); err != nil || !isNew {
		return sub.ID, err
	}
	if err := submission.Check(file.content()); err != nil {
		return "", err
	}
	return sub.ID, in.Store.AcceptWithArchive(ctx, sub, file.content(), in.quota(sub), nil)
}
