package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// The events table is an outbox. An event is written in the transaction that causes it, and sent later.
// A crash can so repeat an event, but never lose one.

// EventFacts are what decides who hears of a grading.
type EventFacts struct {
	Grading                 int64
	State                   contest.State
	Current, Imported       bool
	OwnRound                bool // the one that its submission was sent to
	AIcrowdID               string
	Hidden, Final, Unsealed bool // its round
}

// EventFacts lists those of some gradings, oldest first.
func (t Tx) EventFacts(ctx context.Context, gradings []int64) ([]EventFacts, error) {
	return list[EventFacts](ctx, t, "EventFacts", args{"gradings": gradings})
}

// News is an event to be made of a grading as it stands.
type News struct {
	Grading   int64
	Type      contest.EventType
	ToAIcrowd bool
}

// AddEvents keeps their order.
func (t Tx) AddEvents(ctx context.Context, news []News) error {
	if len(news) == 0 {
		return nil
	}
	var gradings []int64
	var types []string
	var toAIcrowd []bool
	for _, n := range news {
		gradings, types, toAIcrowd = append(gradings, n.Grading), append(types, string(n.Type)), append(toAIcrowd, n.ToAIcrowd)
	}
	return exec(ctx, t, "AddEvents", args{"gradings": gradings, "types": types, "to_aicrowd": toAIcrowd})
}

// Reject records that a message was not taken as a submission. The ids may be empty.
func (s *Store) Reject(ctx context.Context, submission, aicrowdID string, rejection contest.Rejection) error {
	return s.Advance(ctx, "record a rejection", func(tx Tx) error {
		return exec(ctx, tx, "AddRejection", args{"submission": submission, "aicrowd_id": aicrowdID, "rejection": rejection})
	})
}

// LastRejection returns a submission id's latest rejection and its event's id, which is 0 if there is none.
func (s *Store) LastRejection(ctx context.Context, submission string) (id int64, rejection contest.Rejection, err error) {
	last, err := one[struct {
		ID        int64
		Rejection contest.Rejection
	}](ctx, s, "LastRejection", args{"submission": submission})
	return last.ID, last.Rejection, ifNone(err, nil)
}

// PublishEvents passes the next unpublished events to publish, in order, and returns how many it took.
// Only one host does so at a time. A stream that sorts after all earlier ones, as the time of its creation
// does, means that NATS has lost what it had, and the events of the last keep go out again.
func (s *Store) PublishEvents(ctx context.Context, stream string, keep time.Duration, publish func(contest.Event) error) (n int, err error) {
	defer contest.Doing(&err, "pass on the unpublished events")
	var failed error
	var published []int64
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := Queries{tx}
		if ours, err := value[bool](ctx, q, "TryLock", args{"key": eventsLock}); !ours {
			return err
		}
		if err := exec(ctx, q, "NoteEventStream", args{"stream": stream, "keep": keep}); err != nil {
			return err
		}
		events, err := list[contest.Event](ctx, q, "UnpublishedEvents", nil)
		if err != nil || len(events) == 0 {
			return err
		}
		start := time.Now()
		for _, event := range events {
			if failed = publish(event); failed != nil {
				break
			}
			published = append(published, event.ID)
			// A slow NATS must not make the batch outlast its transaction, time after time.
			if time.Since(start) > idleLimit/5 {
				break
			}
		}
		return exec(ctx, q, "MarkPublished", args{"events": published})
	})
	return len(published), errors.Join(err, failed)
}

// PruneEvents deletes the events that are older than keep, unless they have yet to go out.
func (s *Store) PruneEvents(ctx context.Context, keep time.Duration) error {
	const limit = 10_000 // so that no transaction is long
	for {
		n, err := affected(ctx, s, "PruneEvents", args{"keep": keep, "limit": limit})
		if err != nil || n < limit {
			return err
		}
	}
}
