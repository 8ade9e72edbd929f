// Package intake is the one door by which submissions come in, from NATS and from HTTP. Package admission has the rules.
//
// The rules are asked up to three times: before the archive is read, so that a refusal comes early; before it is
// stored; and in the transaction that accepts it. Only the last answer is final.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/internal/submission"
	"graderd/store"
)

// An Intake takes submissions in, whichever way they came.
type Intake struct {
	Store   *store.Store
	Quotas  admission.Quotas
	TempDir string // where an archive waits while it is checked
}

// A Source passes an archive to use.
type Source func(use func(io.Reader) error) error

// Take is TakeFrom for an archive that is being uploaded.
func (in Intake) Take(ctx context.Context, sub contest.Submission, archive io.Reader) error {
	return in.TakeFrom(ctx, sub, in.Upload(ctx, sub, archive))
}

// Upload is an archive that is on its way over HTTP. Its round waits for it while it is read.
func (in Intake) Upload(ctx context.Context, sub contest.Submission, archive io.Reader) Source {
	return func(use func(io.Reader) error) error {
		return in.uploading(ctx, sub, func() error { return use(archive) })
	}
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
	if undecided := sub.Archive == "" && (errors.Is(err, contest.ErrConflict) || sub.Imported && errors.Is(err, contest.ErrBanned)); !undecided && (err != nil || !isNew) {
		return err
	}
	return source(func(archive io.Reader) error { return in.spoolAndAccept(ctx, sub, archive) })
}

// Admit reports whether a submission is new, or refuses it as things stand. It changes nothing.
func (in Intake) Admit(ctx context.Context, sub contest.Submission) (isNew bool, err error) {
	a, err := in.admit(ctx, in.Store.Queries, sub)
	return a.isNew, err
}

// An admitted is what the rules say of a submission that they do not refuse.
type admitted struct {
	isNew       bool
	participant string // by their current name
	round       *contest.Round
	earlier     *contest.Submission // of the same id
	grant       *contest.Grant      // as it is afterwards, if the submission takes one of it
}

func (in Intake) admit(ctx context.Context, q store.Queries, sub contest.Submission) (a admitted, err error) {
	if sub.Participant, err = q.CurrentName(ctx, sub.Participant); err != nil {
		return a, err
	}
	facts, err := q.AdmissionFacts(ctx, sub)
	if err != nil {
		return a, err
	}
	a.participant, a.round, a.earlier = sub.Participant, facts.Round, facts.Earlier
	if a.isNew, err = admission.Decide(sub, facts); err != nil || !a.isNew {
		return a, err
	}
	limit := in.Quotas.Limit(facts.Round.Settings, sub.Trial, sub.Sender)
	if limit == nil || sub.Imported {
		return a, nil
	}
	sent, err := q.SentOn(ctx, sub.Participant, sub.SubmittedAt)
	if err != nil {
		return a, err
	}
	a.grant, err = admission.Pay(sub, admission.Used(sent, *facts.Round, sub.Trial), *limit, facts.Grant)
	return a, err
}

// Promote submits a trial's archive for real, and returns the submission's id.
func (in Intake) Promote(ctx context.Context, trial contest.Grading, sender contest.Sender) (string, error) {
	sub, err := admission.Promote(trial, time.Now())
	if err != nil {
		return "", err
	}
	sub.Sender = sender
	return sub.ID, in.Store.Advance(ctx, fmt.Sprintf("promote trial %q", trial.Submission.ID), func(tx store.Tx) error {
		kept, err := tx.HasArchive(ctx, sub.Archive)
		if err != nil || !kept {
			return cmp.Or(err, contest.RefuseAs(contest.ErrConflict, "the archive of this trial is no longer kept; send the entry again"))
		}
		return in.add(ctx, tx, sub, nil)
	})
}

// Accept stores a submission with its archive, which has been checked, and queues it. With a failure, its grading ends at once.
func (in Intake) Accept(ctx context.Context, sub contest.Submission, archive *io.SectionReader, failure *contest.Failure) error {
	locks := store.InFlow
	if sub.Imported { // it may replace one that has ended
		locks = store.Alone
	}
	return in.Store.ChangeWithArchive(ctx, fmt.Sprintf("accept submission %q", sub.ID), sub.Archive, archive, locks, func(tx store.Tx) error {
		return in.add(ctx, tx, sub, failure)
	})
}

func (in Intake) add(ctx context.Context, tx store.Tx, sub contest.Submission, failure *contest.Failure) error {
	a, err := in.admit(ctx, tx.Queries, sub)
	if err != nil || !a.isNew {
		return err
	}
	round := a.round
	sub.Participant = a.participant
	if a.earlier != nil {
		if err := standing.Discard(ctx, tx, *a.earlier); err != nil {
			return err
		}
		sub.Marks = sub.Marks.Or(*a.earlier)
		sub.OfficialScore = cmp.Or(sub.OfficialScore, a.earlier.OfficialScore)
	}
	if a.grant != nil {
		if err := tx.SetGrant(ctx, sub.Participant, *a.grant); err != nil {
			return err
		}
	}
	usesNoQuota := sub.Trial || failure != nil && !sub.Imported
	grading, err := tx.AddSubmission(ctx, sub, round.Amendment, usesNoQuota)
	if err != nil {
		return err
	}
	if err := shards.Enqueue(ctx, tx, sub, *round, grading, failure); err != nil {
		return err
	}
	if err := standing.Accepted(ctx, tx, grading); err != nil {
		return err
	}
	if sub.Imported {
		return standing.Mend(ctx, tx, sub)
	}
	spares, err := tx.Spares(ctx, sub.Participant)
	if err != nil {
		return err
	}
	if _, err := tx.DropArchives(ctx, admission.Surplus(spares)); err != nil || !sub.Trial {
		return err
	}
	// Today's trials are counted for the quota.
	return tx.DeleteOldTrials(ctx, sub.Participant, admission.Spares, sub.SubmittedAt.Add(-24*time.Hour))
}

func (in Intake) spoolAndAccept(ctx context.Context, sub contest.Submission, archive io.Reader) error {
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
	return in.Accept(ctx, sub, file.content(), failure)
}
