package dispatch

import (
	"context"
	"encoding/json"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/queue"
)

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

func (d *Daemon) render(e contest.Event) Event {
	event := Event{Version: Version, Sequence: e.ID, Type: e.Type, ID: e.Submission, At: e.At.UTC(), AIcrowdID: e.AIcrowdID, Rejection: e.Rejection}
	if e.Grading != nil {
		event.Summary = new(report.Summarize(*e.Grading, report.Participant))
		event.Link = Link(d.Config.HTTP.PublicURL, *e.Grading)
	}
	return event
}

// Link is the address at which whoever has it sees the participant's view of a grading.
func Link(base string, g contest.Grading) string {
	link := base + "/r/" + g.Submission.ID + "/" + g.Submission.LinkKey
	if g.Round.Name != g.Submission.Round {
		link += "?round=" + g.Round.Name
	}
	return link
}

func (d *Daemon) publishEvents(ctx context.Context) error {
	for {
		epoch, err := d.Queue.EventsEpoch(ctx)
		if err != nil {
			return err
		}
		n, err := d.Store.PublishEvents(ctx, epoch, queue.Retention, func(e contest.Event) error {
			data, err := json.Marshal(d.render(e))
			if err != nil {
				return err
			}
			return d.Queue.PublishEvent(ctx, e.Submission, data)
		})
		if n == 0 || err != nil {
			return err
		}
	}
}

// pruneEvents keeps events for as long as NATS does, so that a stream that is lost can be filled again.
func (d *Daemon) pruneEvents(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return d.Store.PruneEvents(ctx, queue.Retention)
}
