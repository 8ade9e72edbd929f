package intake

import (
	"context"
	"errors"
	"io"
	"time"

	"go.uber.org/zap"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/loop"
	"graderd/internal/people"
	"graderd/queue"
	"graderd/store"
)

// A Receiver brings the pipeline's messages to an Intake.
type Receiver struct {
	Intake
	Queue        *queue.Queue
	AllowedHosts []string // from which archives may be downloaded
	Log          *zap.Logger
	Count        func(outcome string)
}

// An unavailable archive may yet come, so its message is delivered up to so many times.
// Counting deliveries and not the message's age keeps our own outages from using the tries up.
type unavailable struct {
	error
	deliveries int
}

// The pause between deliveries doubles from half a second to 64.
const (
	throughLag    = 4  // 3.5 s
	throughOutage = 21 // 15 minutes
)

// Receive handles one submission's message. It acknowledges only what it has committed.
func (r Receiver) Receive(ctx context.Context) error {
	pinging, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	if err := r.Store.Ping(pinging); err != nil {
		return err
	}
	delivery, err := r.Queue.NextSubmission(ctx)
	if delivery == nil {
		return err
	}
	holding, release := context.WithCancel(ctx)
	go delivery.Hold(holding)
	m, reason, err := r.accept(ctx, delivery)
	release()

	if late, ok := errors.AsType[unavailable](err); ok && ctx.Err() == nil {
		if delivery.Count < late.deliveries {
			r.Log.Info("an archive is not available yet", zap.String("submission", string(m.ID)), zap.Error(err))
			delivery.Later(time.Second << min(delivery.Count, 8) / 4)
			return nil
		}
		err = contest.Refuse("%w", late)
	}
	switch {
	case errors.Is(err, admission.ErrErased):
		r.Count(reason)
		err = r.Store.AddErasure(ctx, store.Erasure{Submission: string(m.ID), Archive: m.Archive.SHA256, SubmittedAt: delivery.StoredAt})
	case contest.IsRefusal(err):
		id, aicrowdID := m.ids()
		r.Log.Info("rejected", zap.String("submission", id), zap.String("reason", reason), zap.Error(err))
		r.Count(reason)
		err = r.Store.Reject(ctx, id, aicrowdID, contest.Rejection{Reason: reason, Message: err.Error()})
	case err == nil:
		r.Log.Info("accepted", zap.String("submission", string(m.ID)), zap.String("round", m.Round))
		r.Count("accepted")
		r.warnOfLookalikes(ctx, string(m.Participant))
	}
	if err != nil {
		delivery.Later(loop.Poll)
		return err
	}
	delivery.Ack()
	return nil
}

// warnOfLookalikes tells the log, since a message has nobody who waits for an answer. It looks only at a participant's first submission.
// A fault costs just the warning, which the list of participants has too.
func (r Receiver) warnOfLookalikes(ctx context.Context, participant string) {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	name, _ := contest.PersonName(participant) // it was accepted
	if team, err := r.Store.Participant(ctx, name); err != nil || team.Submissions > 1 {
		return
	}
	warnings, _ := people.Lookalikes(ctx, r.Store, name)
	for _, warning := range warnings {
		r.Log.Warn("two names look alike", zap.String("warning", warning))
	}
}

// accept also returns the reason under which a refusal is reported.
func (r Receiver) accept(ctx context.Context, delivery *queue.Delivery) (m Message, reason string, err error) {
	if m, err = readMessage(delivery.Data); err != nil {
		return m, "invalid_message", err
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout+loop.CallTimeout)
	defer cancel()
	sub := contest.Submission{
		ID: string(m.ID), Participant: string(m.Participant), Round: m.Round, Archive: m.Archive.SHA256,
		AIcrowdID: string(m.AIcrowdID), FileName: m.FileName, SubmittedAt: delivery.StoredAt,
	}
	err = r.TakeFrom(ctx, sub, func(use func(io.Reader) error) error { return r.readArchive(ctx, m, use) })
	switch {
	case errors.Is(err, contest.ErrNotFound):
		return m, "unknown_round", err
	case errors.Is(err, contest.ErrConflict):
		return m, "id_conflict", err
	case errors.Is(err, contest.ErrClosed):
		return m, "round_closed", err
	case errors.Is(err, contest.ErrTooLarge):
		return m, "archive_too_large", err
	case errors.Is(err, contest.ErrQuota), errors.Is(err, contest.ErrBanned):
		return m, "quota_exceeded", err
	}
	return m, contest.ArchiveUnavailable, err
}
