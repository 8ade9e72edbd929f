// Package outbox sends the events that PostgreSQL holds to NATS and to AIcrowd, and prunes them.
package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/loop"
	"graderd/internal/report"
	"graderd/queue"
	"graderd/store"
)

// An Outbox is one serving host's part in that.
type Outbox struct {
	Config config.Config // with HTTP.PublicURL set
	Store  *store.Store
	Queue  *queue.Queue
}

// An Event is what the pipeline is told. docs/schemas/event.json describes it.
type Event struct {
	Version   int                `json:"version"`
	Sequence  int64              `json:"sequence"`
	Type      contest.EventType  `json:"type"`
	ID        string             `json:"id"`
	At        time.Time          `json:"at"`
	AIcrowdID string             `json:"aicrowd_id,omitempty"`
	Link      string             `json:"link,omitempty"`
	Summary   *report.Summary    `json:"submission,omitempty"`
	Rejection *contest.Rejection `json:"rejection,omitempty"`
}

func (o Outbox) render(e contest.Event) Event {
	event := Event{Version: contest.MessageVersion, Sequence: e.ID, Type: e.Type, ID: e.Submission, At: e.At.UTC(), AIcrowdID: e.AIcrowdID, Rejection: e.Rejection}
	if e.Grading != nil {
		event.Summary = new(report.Summarize(*e.Grading, report.Participant))
		event.Link = report.Link(o.Config.HTTP.PublicURL, *e.Grading)
	}
	return event
}

// Publish sends the events that NATS lacks.
func (o Outbox) Publish(ctx context.Context) error {
	for {
		epoch, err := o.Queue.EventsEpoch(ctx)
		if err != nil {
			return err
		}
		n, err := o.Store.PublishEvents(ctx, epoch, queue.Retention, func(e contest.Event) error {
			data, err := json.Marshal(o.render(e))
			if err != nil {
				return err
			}
			if e.Retracts {
				if err := o.Queue.PurgeEvents(ctx, e.Submission); err != nil {
					return err
				}
			}
			return o.Queue.PublishEvent(ctx, e.Submission, data)
		})
		if n == 0 || err != nil {
			return err
		}
	}
}

// Prune keeps events for as long as NATS does, so that a stream that is lost can be filled again.
func (o Outbox) Prune(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	return errors.Join(o.Store.PruneEvents(ctx, queue.Retention), o.Store.PruneErasedNames(ctx, queue.Retention))
}
