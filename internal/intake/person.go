package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/submission"
)

// TakeFromPerson is Take for someone who waits for the answer, and may send the same twice. It takes one .py file too, and refuses what
// is no entry. A submission with no id gets one from its content and the form, which tells one sending from another. It returns the id.
func (in Intake) TakeFromPerson(ctx context.Context, sub contest.Submission, form string, content io.Reader) (id string, err error) {
	defer contest.Doing(&err, "take %.100q in", sub.FileName)
	if sub.ID != "" {
		form = ""
	}
	sub.ID = cmp.Or(sub.ID, contest.NewID())
	if sub, err = admission.Identify(sub); err != nil {
		return "", err
	}
	// Only the content can tell a repeat. The first of two clicks on a form may have used the last of the quota.
	_, err = in.Admit(ctx, sub)
	if mayRepeat := errors.Is(err, contest.ErrConflict) || form != "" && errors.Is(err, contest.ErrQuota); err != nil && !mayRepeat {
		return "", err
	}
	err = in.uploading(ctx, sub, func() error {
		sent, err := in.spool(copying(content))
		if err != nil {
			return err
		}
		defer sent.Close()
		if form != "" {
			sub.ID = contest.DerivedID(form, sub.Participant, sub.Round, sent.sha256, fmt.Sprint(sub.Trial))
		}
		if submission.IsSource(sub.FileName) {
			return in.acceptSource(ctx, sub, sent)
		}
		return in.acceptValid(ctx, sub, sent)
	})
	return sub.ID, err
}

// acceptSource asks the rules before it packs the file, which can take many seconds. The id alone then tells a repeat.
func (in Intake) acceptSource(ctx context.Context, sub contest.Submission, source spooled) error {
	facts, err := in.Store.AdmissionFacts(ctx, sub)
	if err != nil {
		return err
	}
	if facts.Earlier != nil {
		sub.Archive = facts.Earlier.Archive
	}
	if isNew, err := in.Admit(ctx, sub); err != nil || !isNew {
		return err
	}
	archive, err := in.spool(func(w io.Writer) error { return submission.PackSource(source.content(), source.size, w) })
	if err != nil {
		return err
	}
	defer archive.Close()
	return in.acceptValid(ctx, sub, archive)
}

func (in Intake) acceptValid(ctx context.Context, sub contest.Submission, archive spooled) error {
	sub, err := admission.WithArchive(sub, archive.sha256, archive.size)
	if err != nil {
		return err
	}
	if isNew, err := in.Admit(ctx, sub); err != nil || !isNew {
		return err
	}
	if err := submission.Check(archive.content()); err != nil {
		return err
	}
	return in.Accept(ctx, sub, archive.content(), nil)
}
