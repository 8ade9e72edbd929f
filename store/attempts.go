package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/schedule"
)

// RecordOutcome stores a shard's results, or the failure of its submission, with the events that follow. It returns the shard's grading.
func (t Tx) RecordOutcome(ctx context.Context, l Lease, outcome contest.Outcome) (grading int64, err error) {
	shard, err := one[shardRow](ctx, t.db, `UPDATE shards SET state = `+shardDone+`, progress = count WHERE `+held+returningShard, l.Shard, l.Attempt)
	if err != nil {
		return 0, orStale(err)
	}
	err = exec(ctx, t.db, `UPDATE lanes SET turn = h.turn FROM shards h WHERE h.id = $1 AND h.cores = lanes.cores AND h.turn > lanes.turn`, l.Shard)
	if err != nil {
		return 0, err
	}
	detail := outcome
	detail.Results = nil
	if err := endAttempt(ctx, t.tx, l, contest.AttemptDone, "", &detail); err != nil {
		return 0, err
	}
	// A sealed shard's failure is withheld from the participant, so it waits: a public one may fail too, and say why.
	if outcome.Failure == nil {
		err = recordResults(ctx, t.tx, shard, outcome.Results)
	} else if !shard.Sealed {
		return shard.Grading, failGrading(ctx, t.tx, shard.Grading, outcome.Failure, false)
	}
	if err != nil {
		return 0, err
	}
	return shard.Grading, settle(ctx, t.tx, shard.Grading, !shard.Sealed)
}

// A Fault is why an attempt came to nothing, through no fault of the participant's.
type Fault struct {
	Cause  string
	Max    int              // the number of faults that parks a shard
	Detail *contest.Outcome // what was measured all the same
	// Oversized says that the entry does not fit the host. The shard is parked at once.
	Oversized bool
}

// RecordFault puts a shard back after a pause that doubles each time, or parks it.
func (s *Store) RecordFault(ctx context.Context, l Lease, fault Fault) (err error) {
	defer doing(&err, "record a fault of shard %d", l.Shard)
	return s.change(ctx, func(tx pgx.Tx) error { return recordFault(ctx, tx, l, fault) })
}

func recordFault(ctx context.Context, tx pgx.Tx, l Lease, fault Fault) error {
	faults, err := value[int](ctx, tx, `SELECT faults + 1 FROM shards WHERE `+held, l.Shard, l.Attempt)
	if err != nil {
		return orStale(err)
	}
	park, pause := schedule.AfterFault(faults, fault.Max, fault.Oversized)
	grading, err := value[int64](ctx, tx, `UPDATE shards SET state = CASE WHEN $2 THEN `+shardParked+` ELSE `+shardWaiting+` END, faults = $3, cause = $4,
		progress = 0, not_before = now() + $5::interval, oversized_at = CASE WHEN $6 THEN now() END WHERE id = $1 RETURNING grading`,
		l.Shard, park, faults, fault.Cause, pause, fault.Oversized)
	if err != nil {
		return err
	}
	if err := endAttempt(ctx, tx, l, contest.AttemptFault, fault.Cause, fault.Detail); err != nil {
		return err
	}
	if fault.Oversized {
		if err := parkBehindOversized(ctx, tx, l.Shard); err != nil {
			return err
		}
	}
	return settle(ctx, tx, grading, false)
}

// HandBack gives up a shard that another host can start at once.
func (s *Store) HandBack(ctx context.Context, l Lease) (err error) {
	defer doing(&err, "hand shard %d back", l.Shard)
	return s.change(ctx, func(tx pgx.Tx) error { return handBack(ctx, tx, l, "") })
}

func handBack(ctx context.Context, tx pgx.Tx, l Lease, cause string) error {
	_, err := value[bool](ctx, tx, `UPDATE shards SET state = `+shardWaiting+`, progress = 0 WHERE `+held+` RETURNING true`, l.Shard, l.Attempt)
	if err != nil {
		return orStale(err)
	}
	return endAttempt(ctx, tx, l, contest.AttemptHandedBack, cause, nil)
}

func endAttempt(ctx context.Context, tx pgx.Tx, l Lease, ending contest.Ending, cause string, detail *contest.Outcome) error {
	return exec(ctx, tx, `UPDATE attempts SET ended_at = now(), ending = $3, cause = $4, detail = $5 WHERE shard = $1 AND number = $2`,
		l.Shard, l.Attempt, ending, cause, detail)
}

// Attempts lists all attempts at a grading's shards.
func (s *Store) Attempts(ctx context.Context, grading int64) (_ []contest.Attempt, err error) {
	defer doing(&err, "list the attempts of grading %d", grading)
	return list[contest.Attempt](ctx, s.pool, `SELECT h.first, a.number, a.host, a.started_at, a.ended_at, coalesce(a.ending, `+attemptRunning+`), a.cause, a.detail
		FROM attempts a JOIN shards h ON h.id = a.shard WHERE h.grading = $1 ORDER BY h.first, a.number`, grading)
}
