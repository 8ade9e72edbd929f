package store

// A shard goes from waiting to offered, running, and done or parked. Each claim raises its attempt number,
// and every later write names that number. A host that has lost its lease therefore changes nothing.

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// ErrStale means that a shard is no longer the caller's: it was taken back, cancelled, or is done.
var ErrStale = errors.New("the shard is no longer ours")

// ErrElsewhere means that a shard has just failed twice on the caller, and waits for another host.
var ErrElsewhere = errors.New("the shard waits for another host")

// A Lease is one attempt's right to a shard.
type Lease struct {
	Shard   int64
	Attempt int
}

const held = `id = $1 AND attempt = $2 AND state = ` + shardRunning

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
	Need    Need
}

// A Claimant is a host that asks for a shard. It must Renew its lease within each Term.
type Claimant struct {
	Host string
	Term time.Duration
	Room Room
	// MaxFaults is the number of faults that parks a shard.
	MaxFaults int
}

// Claim starts an attempt at a shard of the ticket's lane. If that is another than the ticket's own, the ticket is still good.
// A shard whose job cannot be read has a fault like any other, so that it is parked in the end and holds nobody up.
func (s *Store) Claim(ctx context.Context, ticket Ticket, by Claimant) (c Claim, err error) {
	defer doing(&err, "claim a shard")
	var unreadable error
	err = s.change(ctx, func(tx pgx.Tx) error {
		picked, err := choose(ctx, tx, ticket, by.Room, by.Host)
		if err != nil {
			return err
		}
		shard := picked.Shard
		claimed, err := one[shardRow](ctx, tx, `UPDATE shards SET state = `+shardRunning+`, attempt = attempt + 1, host = $2, lease = $3,
			renewed_at = clock_timestamp() WHERE id = $1 AND state = `+shardOffered+returningShard, shard, by.Host, by.Term)
		if err != nil {
			return orStale(err)
		}
		c.Lease, c.Span, c.Need = claimed.Lease, claimed.Span, picked.Need
		if err := exec(ctx, tx, `INSERT INTO attempts (shard, number, host) VALUES ($1, $2, $3)`, shard, c.Attempt, by.Host); err != nil {
			return err
		}
		if err := settle(ctx, tx, claimed.Grading, false); err != nil {
			return err
		}
		// The savepoint keeps the transaction usable after a failure of the shard's own.
		unreadable = pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error { return c.load(ctx, tx, claimed.Grading) })
		if unreadable != nil {
			return recordFault(ctx, tx, c.Lease, Fault{Cause: "read the shard's job: " + unreadable.Error(), Max: by.MaxFaults})
		}
		return nil
	})
	if err == nil && unreadable != nil {
		return Claim{}, ErrStale
	}
	return c, err
}

func (c *Claim) load(ctx context.Context, tx pgx.Tx, grading int64) (err error) {
	c.Grading, err = value[contest.Grading](ctx, tx, `SELECT `+gradingJSON+` FROM`+gradingTables+`WHERE g.id = $1`, grading)
	if err != nil {
		return err
	}
	c.MLPs, err = findMLPs(ctx, tx, c.Grading.Round, c.Span)
	return err
}

func shuns(ctx context.Context, tx pgx.Tx, host string, shard int64) (bool, error) {
	x, err := one[struct {
		Cores    int
		Sealed   bool
		FailedOn []string
	}](ctx, tx, `SELECT cores, sealed, ARRAY(SELECT host FROM attempts WHERE shard = x.id AND number > x.attempt - least(x.faults, 2) AND ending = `+attemptFault+`)
		FROM shards x WHERE id = $1 AND state = `+shardOffered, shard)
	if err != nil || len(x.FailedOn) == 0 {
		return false, orStale(err)
	}
	hosts, err := workingHosts(ctx, tx)
	return hosts.Shuns(host, x.FailedOn, x.Cores, x.Sealed), err
}

func orStale(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrStale
	}
	return err
}

// Renew extends a Lease, and notes how many of its MLPs are done.
func (s *Store) Renew(ctx context.Context, l Lease, done int) (err error) {
	defer doing(&err, "renew the lease of shard %d", l.Shard)
	_, err = value[bool](ctx, s.pool, `UPDATE shards SET renewed_at = now(), progress = $3 WHERE `+held+` RETURNING true`, l.Shard, l.Attempt, done)
	return orStale(err)
}
