package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// ErrStale means that a shard is no longer the caller's: it was taken back, cancelled, or is done.
var ErrStale = errors.New("the shard is no longer ours")

// ErrElsewhere means that a shard has just failed twice on the caller, and waits for another host. A host
// with a flaw of its own is the idle one, and would otherwise use up all of the shard's retries.
var ErrElsewhere = errors.New("the shard waits for another host")

// ErrOtherKind means that a Ticket names a shard of the other kind, as one from Queue.Offer may.
var ErrOtherKind = errors.New("the shard is of the other kind")

// A Lease is one attempt's right to a shard.
type Lease struct {
	Shard   int64
	Attempt int
}

const held = `id = $1 AND attempt = $2 AND state = 'running'`

// A shardRow is what returningShard returns.
type shardRow struct {
	Lease
	contest.Span
	Grading int64
}

const returningShard = ` RETURNING id, attempt, first, count, sealed, grading`

// A Claim is a Lease and what to run under it.
type Claim struct {
	Lease
	Grading contest.Grading
	Span    contest.Span
	MLPs    []contest.MLP
}

// ClaimShard starts an attempt at a released shard. The host must Renew it within each term.
func (s *Store) ClaimShard(ctx context.Context, shard int64, host string, term time.Duration) (c Claim, err error) {
	return s.claim(ctx, shard, nil, host, term)
}

// ClaimTicket is ClaimShard for a host that is ready for the ticket's kind of shard only.
func (s *Store) ClaimTicket(ctx context.Context, ticket Ticket, host string, term time.Duration) (Claim, error) {
	return s.claim(ctx, ticket.Shard, &ticket.Sealed, host, term)
}

func (s *Store) claim(ctx context.Context, shard int64, sealed *bool, host string, term time.Duration) (c Claim, err error) {
	err = s.change(ctx, func(tx pgx.Tx) error {
		shunned, err := value[bool](ctx, tx, `SELECT EXISTS (SELECT FROM shards x WHERE id = $1 AND state = 'released' AND faults >= 2
			AND (SELECT count(*) FROM attempts WHERE shard = x.id AND number > x.attempt - 2 AND host = $2 AND ending = 'fault') = 2
			AND EXISTS (SELECT FROM hosts h, (SELECT x.sealed) kind WHERE h.name <> $2 AND h.cores >= x.cores AND `+hostRunsKind+`))`, shard, host)
		if err != nil || shunned {
			return cmp.Or(err, ErrElsewhere)
		}
		claimed, err := one[shardRow](ctx, tx, `UPDATE shards SET state = 'running', attempt = attempt + 1, host = $2, lease = $3,
			renewed_at = clock_timestamp() WHERE id = $1 AND state = 'released'`+returningShard, shard, host, term)
		if err != nil {
			return orStale(err)
		}
		if sealed != nil && *sealed != claimed.Sealed {
			return ErrOtherKind
		}
		c.Lease, c.Span = claimed.Lease, claimed.Span
		if err := exec(ctx, tx, `INSERT INTO attempts (shard, number, host) VALUES ($1, $2, $3)`, shard, c.Attempt, host); err != nil {
			return err
		}
		if err := settle(ctx, tx, claimed.Grading, false); err != nil {
			return err
		}
		gradings, err := findGradings(ctx, tx, `g.id = $1`, claimed.Grading)
		if err != nil {
			return err
		}
		c.Grading = gradings[0]
		c.MLPs, err = findMLPs(ctx, tx, c.Grading.Round.Name, c.Span)
		return err
	})
	return c, err
}

func orStale(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrStale
	}
	return err
}

// Renew extends a Lease, and notes how many of its MLPs are done.
func (s *Store) Renew(ctx context.Context, l Lease, done int) error {
	_, err := value[bool](ctx, s.pool, `UPDATE shards SET renewed_at = now(), progress = $3 WHERE `+held+` RETURNING true`, l.Shard, l.Attempt, done)
	return orStale(err)
}

// RecordOutcome commits a shard's results, or the failure of its submission, with the events that follow.
func (s *Store) RecordOutcome(ctx context.Context, l Lease, outcome contest.Outcome) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		shard, err := one[shardRow](ctx, tx, `UPDATE shards SET state = 'done', progress = count WHERE `+held+returningShard, l.Shard, l.Attempt)
		if err != nil {
			return orStale(err)
		}
		err = exec(ctx, tx, `UPDATE lanes SET turn = h.turn FROM shards h WHERE h.id = $1 AND h.cores = lanes.cores AND h.turn > lanes.turn`, l.Shard)
		if err != nil {
			return err
		}
		detail := outcome
		detail.Results = nil
		if err := endAttempt(ctx, tx, l, "done", "", &detail); err != nil {
			return err
		}
		// A sealed shard's failure is withheld from the participant, so it waits: a public one may fail too, and say why.
		if outcome.Failure == nil {
			err = addResults(ctx, tx, shard, outcome.Results)
		} else if !shard.Sealed {
			return failGrading(ctx, tx, shard.Grading, outcome.Failure, false)
		}
		if err != nil {
			return err
		}
		return settle(ctx, tx, shard.Grading, !shard.Sealed)
	})
}

func addResults(ctx context.Context, tx pgx.Tx, shard shardRow, results []contest.Result) error {
	if len(results) != shard.Count {
		return fmt.Errorf("shard %d has %d MLPs, but %d results", shard.Shard, shard.Count, len(results))
	}
	var batch pgx.Batch
	for i, r := range results {
		if r.Position != shard.First+i {
			return fmt.Errorf("shard %d has a result of MLP %d in place of %d", shard.Shard, r.Position, shard.First+i)
		}
		batch.Queue(`INSERT INTO results VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			shard.Grading, r.Position, shard.Sealed, r.Reason, r.Measurement.FLOPs, r.FinalMSE, r.Score, r)
	}
	if slices.ContainsFunc(results, func(r contest.Result) bool { return r.Flag != "" }) {
		batch.Queue(`UPDATE gradings SET flagged = true WHERE id = $1`, shard.Grading)
	}
	return tx.SendBatch(ctx, &batch).Close()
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
func (s *Store) RecordFault(ctx context.Context, l Lease, fault Fault) error {
	return s.change(ctx, func(tx pgx.Tx) error { return recordFault(ctx, tx, l, fault) })
}

func recordFault(ctx context.Context, tx pgx.Tx, l Lease, fault Fault) error {
	grading, err := value[int64](ctx, tx, `UPDATE shards SET state = CASE WHEN faults + 1 >= $4 OR $5 THEN 'parked' ELSE 'waiting' END,
		faults = faults + 1, cause = $3, progress = 0, not_before = now() + interval '1 second' * 2 ^ least(faults, 8),
		oversized_at = CASE WHEN $5 THEN now() END
		WHERE `+held+` RETURNING grading`, l.Shard, l.Attempt, fault.Cause, fault.Max, fault.Oversized)
	if err != nil {
		return orStale(err)
	}
	if err := endAttempt(ctx, tx, l, "fault", fault.Cause, fault.Detail); err != nil {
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
func (s *Store) HandBack(ctx context.Context, l Lease) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		_, err := value[bool](ctx, tx, `UPDATE shards SET state = 'waiting', progress = 0 WHERE `+held+` RETURNING true`, l.Shard, l.Attempt)
		if err != nil {
			return orStale(err)
		}
		return endAttempt(ctx, tx, l, "handed_back", "", nil)
	})
}

func endAttempt(ctx context.Context, tx pgx.Tx, l Lease, ending, cause string, detail *contest.Outcome) error {
	return exec(ctx, tx, `UPDATE attempts SET ended_at = now(), ending = $3, cause = $4, detail = $5 WHERE shard = $1 AND number = $2`,
		l.Shard, l.Attempt, ending, cause, detail)
}

// An Attempt is one host's go at a shard.
type Attempt struct {
	FirstMLP  int              `json:"first_mlp"`
	Number    int              `json:"number"`
	Host      string           `json:"host"`
	StartedAt time.Time        `json:"started_at"`
	EndedAt   *time.Time       `json:"ended_at"`
	Ending    string           `json:"ending"`
	Cause     string           `json:"cause"`
	Detail    *contest.Outcome `json:"detail"`
}

// Attempts lists all attempts at a grading's shards.
func (s *Store) Attempts(ctx context.Context, grading int64) ([]Attempt, error) {
	return list[Attempt](ctx, s.pool, `SELECT h.first, a.number, a.host, a.started_at, a.ended_at, coalesce(a.ending, 'running'), a.cause, a.detail
		FROM attempts a JOIN shards h ON h.id = a.shard WHERE h.grading = $1 ORDER BY h.first, a.number`, grading)
}
