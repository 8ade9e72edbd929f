package dispatch

import (
	"context"
	"errors"
	"io"
	"time"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/queue"
	"graderd/store"
)

// intakes is how many messages a host works on at once, so that a slow download holds up no other.
const intakes = 4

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

// archiveUnavailable is the one reason of a rejection that is not the participant's doing.
const archiveUnavailable = "archive_unavailable"

// takeMessage handles one submission's message. It acknowledges only what it has committed.
func (d *Daemon) takeMessage(ctx context.Context) error {
	pinging, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := d.Store.Ping(pinging); err != nil {
		return err
	}
	delivery, err := d.Queue.NextSubmission(ctx)
	if delivery == nil {
		return err
	}
	holding, release := context.WithCancel(ctx)
	go delivery.Hold(holding)
	m, reason, err := d.accept(ctx, delivery)
	release()

	if late, ok := errors.AsType[unavailable](err); ok && ctx.Err() == nil {
		if delivery.Count < late.deliveries {
			d.Log.Info("an archive is not available yet", zap.String("submission", string(m.ID)), zap.Error(err))
			delivery.Later(time.Second << min(delivery.Count, 8) / 4)
			return nil
		}
		err = contest.Refuse("%w", err)
	}
	if contest.IsRefusal(err) {
		id, aicrowdID := m.ids()
		d.Log.Info("rejected", zap.String("submission", id), zap.String("reason", reason), zap.Error(err))
		d.metrics.messages.WithLabelValues(reason).Inc()
		err = d.Store.Reject(ctx, id, aicrowdID, contest.Rejection{Reason: reason, Message: err.Error()})
	} else if err == nil {
		d.Log.Info("accepted", zap.String("submission", string(m.ID)), zap.String("round", m.Round))
		d.metrics.messages.WithLabelValues("accepted").Inc()
	}
	if err != nil {
		delivery.Later(poll)
		return err
	}
	delivery.Ack()
	return nil
}

// accept also returns the reason under which a refusal is reported.
func (d *Daemon) accept(ctx context.Context, delivery *queue.Delivery) (m Message, reason string, err error) {
	if m, err = readMessage(delivery.Data); err != nil {
		return m, "invalid_message", err
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout+callTimeout)
	defer cancel()
	sub := contest.Submission{
		ID: string(m.ID), Participant: string(m.Participant), Round: m.Round, Archive: m.Archive.SHA256,
		AIcrowdID: string(m.AIcrowdID), SubmittedAt: delivery.StoredAt,
	}
	// Asking first spares the download, whose URL may have expired since a duplicate's first time.
	isNew, err := d.Store.Admit(ctx, sub, d.Config.Serving.DailyQuota)
	if err == nil && isNew {
		err = d.readArchive(ctx, m, func(archive io.Reader) error { return d.Intake().Take(ctx, sub, archive) })
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return m, "unknown_round", err
	case errors.Is(err, store.ErrConflict):
		return m, "id_conflict", err
	case errors.Is(err, store.ErrClosed):
		return m, "round_closed", err
	case errors.Is(err, ErrTooLarge):
		return m, "archive_too_large", err
	case errors.Is(err, store.ErrQuota):
		return m, "quota_exceeded", err
	}
	return m, archiveUnavailable, err
}
