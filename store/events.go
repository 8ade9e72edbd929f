package store

// The events table is an outbox. An event is written in the transaction that causes it, and sent later.
// A crash can so repeat an event, but never lose one.

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

const eventColumns = `id, submission, type, created_at, grading, rejection, aicrowd_id, retracts`

// emit writes an event for each current grading that matches. An empty type follows from its state.
// AIcrowd hears only of the round that a submission was sent to, and nobody hears of an imported one or of a secret round.
func emit(ctx context.Context, tx pgx.Tx, eventType contest.EventType, where string, arg any) error {
	return exec(ctx, tx, `INSERT INTO events (submission, type, grading, aicrowd_id, aicrowd_due)
		SELECT s.id, CASE WHEN $2 <> '' THEN $2 WHEN g.ended_at IS NULL THEN `+eventProgressed+` WHEN g.state = `+gradingGraded+` THEN `+eventScored+` ELSE `+eventUnscored+` END,
			`+gradingJSON+`, s.aicrowd_id, CASE WHEN s.aicrowd_id <> '' AND g.round = s.round THEN now() END
		FROM`+gradingTables+`WHERE g.current AND NOT s.imported AND NOT r.hidden AND NOT `+sealedFinal+` AND `+where+` ORDER BY g.id`, arg, eventType)
}

func announce(ctx context.Context, tx pgx.Tx, where string, arg any) error {
	return emit(ctx, tx, "", where, arg)
}

// Announce tells the pipeline how those of some gradings stand that are current.
func (t Tx) Announce(ctx context.Context, gradings []int64) error {
	return announce(ctx, t.tx, `g.id = ANY ($1)`, gradings)
}

// Reject records that a message was not taken as a submission. The ids may be empty.
func (s *Store) Reject(ctx context.Context, submission, aicrowdID string, rejection contest.Rejection) (err error) {
	defer doing(&err, "record a rejection")
	return s.change(ctx, func(tx pgx.Tx) error {
		// A stray message must not clear the score of a submission that AIcrowd knows by that id.
		return exec(ctx, tx, `INSERT INTO events (submission, type, rejection, aicrowd_id, aicrowd_due)
			VALUES ($1, `+eventRejected+`, $2, $3, CASE WHEN $3 <> '' AND NOT EXISTS (SELECT FROM submissions WHERE aicrowd_id = $3) THEN now() END)`,
			submission, rejection, aicrowdID)
	})
}

// LastRejection returns a submission id's latest rejection and its event's id, which is 0 if there is none.
func (s *Store) LastRejection(ctx context.Context, submission string) (id int64, rejection contest.Rejection, err error) {
	defer doing(&err, "look for a rejection of %q", submission)
	last, err := one[struct {
		ID        int64
		Rejection contest.Rejection
	}](ctx, s.pool, `SELECT id, rejection FROM events WHERE submission = $1 AND type = `+eventRejected+` ORDER BY id DESC LIMIT 1`, submission)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return last.ID, last.Rejection, err
}

// PublishEvents passes the next unpublished events to publish, in order, and returns how many it took.
// Only one host does so at a time. A stream that sorts after all earlier ones, as the time of its creation
// does, means that NATS has lost what it had, and the events of the last keep go out again.
func (s *Store) PublishEvents(ctx context.Context, stream string, keep time.Duration, publish func(contest.Event) error) (n int, err error) {
	defer doing(&err, "pass on the unpublished events")
	var failed error
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if ours, err := value[bool](ctx, tx, `SELECT pg_try_advisory_xact_lock($1)`, eventsLock); !ours {
			return err
		}
		err := exec(ctx, tx, `WITH lost AS (UPDATE event_stream SET name = $1 WHERE name < $1 RETURNING true)
			UPDATE events SET published = false WHERE EXISTS (SELECT FROM lost) AND published AND created_at > now() - $2::interval`, stream, keep)
		if err != nil {
			return err
		}
		events, err := list[contest.Event](ctx, tx, `SELECT `+eventColumns+` FROM events WHERE NOT published ORDER BY id LIMIT 100`)
		if err != nil || len(events) == 0 {
			return err
		}
		var published []int64
		start := time.Now()
		for _, event := range events {
			if failed = publish(event); failed != nil {
				break
			}
			// A slow NATS must not make the batch outlast its transaction, time after time.
			if published = append(published, event.ID); time.Since(start) > idleLimit/5 {
				break
			}
		}
		n = len(published)
		return exec(ctx, tx, `UPDATE events SET published = true, retracts = false WHERE id = ANY ($1)`, published)
	})
	return n, errors.Join(err, failed)
}

// PruneEvents deletes the events that are older than keep, unless they have yet to go out.
func (s *Store) PruneEvents(ctx context.Context, keep time.Duration) (err error) {
	defer doing(&err, "delete old events")
	const batch = 10_000 // so that no transaction is long
	for {
		n, err := affected(ctx, s.pool, `DELETE FROM events WHERE id IN (SELECT id FROM events
			WHERE created_at < now() - $1::interval AND published AND aicrowd_due IS NULL LIMIT $2 FOR UPDATE SKIP LOCKED)`, keep, batch)
		if err != nil || n < batch {
			return err
		}
	}
}
