package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// An Update is an event that has yet to be sent to AIcrowd.
type Update struct {
	contest.Event
	Tries, Refusals int
	Age             time.Duration
	Overtaken       bool // a later update will replace what it says
}

// A Delay is what becomes of an Update that could not be sent. Its submission's later updates wait behind it.
type Delay struct {
	Cause    string
	Refusals int
	Pause    time.Duration
	Parked   bool
}

// TakeUpdate passes the next update that is due to send, and says whether there was one. With no Delay, that update is done.
// No other host takes one of the same submission meanwhile. Send must return within 15 seconds.
func (s *Store) TakeUpdate(ctx context.Context, send func(Update) *Delay) (some bool, err error) {
	defer contest.Doing(&err, "pass on an update")
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := Queries{tx}
		id, err := value[int64](ctx, q, "LockNextUpdate", args{"key": aicrowdLock})
		if err != nil {
			return ifNone(err, nil)
		}
		some = true
		update, err := one[Update](ctx, q, "DueUpdate", args{"id": id})
		if err != nil {
			return ifNone(err, nil) // another host has sent it between our snapshot and our lock
		}
		if d := send(update); d != nil {
			return exec(ctx, q, "DelayUpdate", args{"id": id, "cause": d.Cause, "refusals": d.Refusals, "pause": d.Pause, "parked": d.Parked})
		}
		return exec(ctx, q, "EndUpdate", args{"id": id})
	})
	return some, err
}

// SetReporter says that a host sends updates. That holds for a week, so that no outage of that host loses any.
func (s *Store) SetReporter(ctx context.Context, host string) error {
	return exec(ctx, s, "SetReporter", args{"host": host})
}

// DropUnwantedUpdates is for a host that sends no updates. It drops them all, unless another host sends them.
func (s *Store) DropUnwantedUpdates(ctx context.Context, host string) error {
	return exec(ctx, s, "DropUnwantedUpdates", args{"host": host})
}

// DropUpdates gives up on a submission's updates, or does so only if one of them is parked. It returns how many they were.
func (t Tx) DropUpdates(ctx context.Context, submission string, ifParked bool) (int, error) {
	return affected(ctx, t, "DropUpdates", args{"submission": submission, "if_parked": ifParked})
}

// ResumeUpdates resumes a submission's parked updates, or with an empty id everyone's. It returns how many they were.
func (t Tx) ResumeUpdates(ctx context.Context, submission string) (int, error) {
	return affected(ctx, t, "ResumeUpdates", args{"submission": submission})
}
