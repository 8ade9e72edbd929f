package store

// An update is an event that has yet to be sent to AIcrowd.

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// ErrRefusedForNow is wrapped by a failure to send an update that may pass, or may not.
var ErrRefusedForNow = errors.New("refused")

// maxRefusals is the number of ErrRefusedForNow that parks an update.
const maxRefusals = 5

// overtaken holds for a row e of events if a later update will replace what it says.
const overtaken = `EXISTS (SELECT FROM events WHERE aicrowd_id = e.aicrowd_id AND aicrowd_due IS NOT NULL AND id > e.id)`

// ReportEvent passes the next event that is due to AIcrowd to send, and says whether there was one.
// If send fails, the event is tried again later; if with a Refusal, or too often with ErrRefusedForNow, it is parked.
// Either way, that submission's later events wait behind it, and no other's. An event that is over an hour
// old and has a later one behind it is dropped unsent. send must return within 15 seconds.
func (s *Store) ReportEvent(ctx context.Context, send func(contest.Event) error) (some bool, err error) {
	defer doing(&err, "pass on an update")
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := exec(ctx, tx, `SELECT `+followIndexes); err != nil {
			return err
		}
		// The lock is advisory, as a lock on the row would hold up PublishEvents.
		events, err := list[contest.Event](ctx, tx, `SELECT * FROM (SELECT `+eventColumns+` FROM events e WHERE aicrowd_due <= now()
			AND NOT EXISTS (SELECT FROM events WHERE aicrowd_id = e.aicrowd_id AND aicrowd_due IS NOT NULL AND id < e.id)
			ORDER BY aicrowd_due, id LIMIT 20) due WHERE pg_try_advisory_xact_lock($1, hashtext(aicrowd_id)) LIMIT 1`, aicrowdLock)
		if err != nil || len(events) == 0 {
			return err
		}
		some = true
		event := events[0]
		// Another host may have sent it between our snapshot and our lock.
		stale, err := values[bool](ctx, tx, `SELECT created_at < now() - interval '1 hour' AND `+overtaken+`
			FROM events e WHERE id = $1 AND aicrowd_due <= now()`, event.ID)
		if err != nil || len(stale) == 0 {
			return err
		}
		if !stale[0] {
			if failed := send(event); failed != nil {
				return putOff(ctx, tx, event.ID, failed)
			}
		}
		return exec(ctx, tx, `UPDATE events SET aicrowd_due = NULL, aicrowd_cause = '' WHERE id = $1`, event.ID)
	})
	return some, err
}

// putOff leaves alone an update that was dropped while it was being sent.
func putOff(ctx context.Context, tx pgx.Tx, event int64, failed error) error {
	refusals := 0
	if errors.Is(failed, ErrRefusedForNow) {
		refusals = 1
	} else if contest.IsRefusal(failed) {
		refusals = maxRefusals
	}
	return exec(ctx, tx, `UPDATE events SET aicrowd_tries = aicrowd_tries + 1, aicrowd_refusals = aicrowd_refusals + $3, aicrowd_cause = $2,
		aicrowd_due = CASE WHEN aicrowd_refusals + $3 >= $4 THEN 'infinity' ELSE clock_timestamp() + interval '1 second' * 2 ^ least(aicrowd_tries, 9) END
		WHERE id = $1 AND aicrowd_due IS NOT NULL`, event, failed.Error(), refusals, maxRefusals)
}

// SetReporter says that a host sends updates. That holds for a week, so that no outage of that host loses any.
func (s *Store) SetReporter(ctx context.Context, host string) (err error) {
	defer doing(&err, "record that %s sends updates", host)
	return exec(ctx, s.pool, `INSERT INTO reporters VALUES ($1, now()) ON CONFLICT (host) DO UPDATE SET seen_at = now()`, host)
}

// DropUnwantedUpdates is for a host that sends no updates. It drops them all, unless another host sends them.
func (s *Store) DropUnwantedUpdates(ctx context.Context, host string) (err error) {
	defer doing(&err, "drop the updates that no host sends")
	// Waiting for the rows that PublishEvents has locked could deadlock; the next call gets them.
	return exec(ctx, s.pool, `WITH retired AS (DELETE FROM reporters WHERE host = $1)
		UPDATE events SET aicrowd_due = NULL WHERE id IN (SELECT id FROM events WHERE aicrowd_due IS NOT NULL
			AND NOT EXISTS (SELECT FROM reporters WHERE host <> $1 AND seen_at > now() - interval '7 days') FOR UPDATE SKIP LOCKED)`, host)
}

// DropUpdates gives up on all of a submission's updates that AIcrowd has not taken, and leaves its gradings alone.
func (s *Store) DropUpdates(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "drop the updates of %q", submission)
	return s.change(ctx, func(tx pgx.Tx) error {
		n, err := affected(ctx, tx, dropUpdates, submission)
		if err != nil {
			return err
		}
		if n == 0 {
			return contest.RefuseAs(contest.ErrNotFound, "no submission %.100q has an update that waits for AIcrowd", submission)
		}
		return act.record(ctx, tx, "cancel updates", submission)
	})
}

// DropParkedUpdates gives up on a submission's updates if one of them is parked, and returns how many they were.
func (t Tx) DropParkedUpdates(ctx context.Context, submission string) (int, error) {
	return affected(ctx, t.db, dropUpdates+`AND EXISTS (SELECT FROM events WHERE submission = $1 AND aicrowd_due = 'infinity')`, submission)
}

const dropUpdates = `UPDATE events SET aicrowd_due = NULL WHERE aicrowd_due IS NOT NULL AND submission = $1 `
