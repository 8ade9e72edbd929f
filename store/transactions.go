package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Keys of advisory locks. A transaction that takes several takes them in this order.
const (
	actsLock    = 0x67726164_04
	eventsLock  = 0x67726164_02
	flowLock    = 0x67726164_01
	collectLock = 0x67726164_03 // backups share it, and so keep objects from being deleted
	aicrowdLock = 0x67726164    // with a second key for the submission
	// migrationLock is the one that earlier releases took.
	migrationLock = 5887940537704921958
)

// Locks say what a transaction waits for.
type Locks []int64

var (
	// Alone waits for every other change.
	Alone = Locks{actsLock, flowLock}
	// InFlow is for taking a submission in and for running it. These go on during a LongChange, so they may change no grading that has ended,
	// no event, no round and no re-score.
	InFlow = Locks{flowLock}
)

// Queries run on the pool, or within a transaction.
type Queries struct {
	db interface {
		SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
	}
}

// A Tx is a transaction that holds its Locks, so what it reads stays true until it ends.
type Tx struct {
	Queries
	tx pgx.Tx
}

// Change runs a use case Alone, and then wakes the hosts that Listen. That rules out races and deadlocks.
// What it is doing goes into the message of any fault.
func (s *Store) Change(ctx context.Context, what string, fn func(Tx) error) error {
	return s.change(ctx, what, nil, Alone, fn)
}

// Advance is Change InFlow. A host's calls wait here for each other, or they would take up the connections that its leases need.
func (s *Store) Advance(ctx context.Context, what string, fn func(Tx) error) error {
	if err := s.advancing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.advancing.Release(1)
	return s.change(ctx, what, nil, InFlow, fn)
}

// LongChange is Change for work that grows with the contest. Until fn calls Halt, it must write only what nothing InFlow writes.
func (s *Store) LongChange(ctx context.Context, what string, fn func(Tx) error) error {
	return s.change(ctx, what, nil, Locks{actsLock}, fn)
}

// Halt stops all changes InFlow until the transaction ends.
func (t Tx) Halt(ctx context.Context) error { return exec(ctx, t, "Lock", args{"key": flowLock}) }

// change takes slow work that belongs in the transaction, but is done before the locks are taken.
func (s *Store) change(ctx context.Context, what string, before func(Queries) error, locks Locks, fn func(Tx) error) (err error) {
	defer contest.Doing(&err, "%s", what)
	// A statement must see what was committed while its transaction waited for a lock, whatever the server's default.
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		q := Queries{tx}
		if before != nil {
			if err := before(q); err != nil {
				return err
			}
		}
		var b batch
		b.add("Notify", nil) // it goes out with the commit
		if slices.Equal(locks, InFlow) {
			b.add("KeepPlans", nil)
		}
		for _, key := range locks {
			b.add("Lock", args{"key": key})
		}
		if err := q.send(ctx, "Lock", &b); err != nil {
			return err
		}
		return fn(Tx{q, tx})
	})
}

// Read runs several queries that must agree with each other.
func (s *Store) Read(ctx context.Context, what string, fn func(Queries) error) (err error) {
	defer contest.Doing(&err, "%s", what)
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error { return fn(Queries{tx}) })
}

// Clock is the database's time. Whatever a later Change stores is dated later.
func (t Tx) Clock(ctx context.Context) (time.Time, error) {
	return value[time.Time](ctx, t, "Clock", nil)
}
