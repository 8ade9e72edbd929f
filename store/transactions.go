package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Keys of advisory locks.
const (
	changeLock  = 0x67726164_01
	eventsLock  = 0x67726164_02
	collectLock = 0x67726164_03 // backups share it, and so keep objects from being deleted
	aicrowdLock = 0x67726164    // with a second key for the submission
)

// Queries run on the pool, or within a transaction.
type Queries struct {
	db interface {
		SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
	}
}

// A Tx is a transaction that holds the lock, so what it reads stays true until it ends.
type Tx struct {
	Queries
	tx pgx.Tx
}

// Change runs a use case while no other can change gradings, shards or events, and then wakes the other hosts.
// A contest makes a few such changes a second, so one lock costs little, and it rules out races and deadlocks.
// What it is doing goes into the message of any fault.
func (s *Store) Change(ctx context.Context, what string, fn func(Tx) error) error {
	return s.changeAfter(ctx, what, func(Queries) error { return nil }, fn)
}

// changeAfter is Change with slow work that belongs in the transaction, but is done before the lock is taken.
func (s *Store) changeAfter(ctx context.Context, what string, before func(Queries) error, fn func(Tx) error) (err error) {
	defer contest.Doing(&err, "%s", what)
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := Queries{tx}
		if err := before(q); err != nil {
			return err
		}
		if err := exec(ctx, q, "Lock", args{"key": changeLock}); err != nil {
			return err
		}
		if err := fn(Tx{q, tx}); err != nil {
			return err
		}
		return exec(ctx, q, "Notify", nil)
	})
}

// Read runs several queries that must agree with each other.
func (s *Store) Read(ctx context.Context, what string, fn func(Queries) error) (err error) {
	defer contest.Doing(&err, "%s", what)
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error { return fn(Queries{tx}) })
}

// Try leaves the transaction usable if a query of fn fails.
func (t Tx) Try(ctx context.Context, fn func() error) error {
	return pgx.BeginFunc(ctx, t.tx, func(pgx.Tx) error { return fn() })
}

// Clock is the database's time. Whatever a later Change stores is dated later.
func (t Tx) Clock(ctx context.Context) (time.Time, error) {
	return value[time.Time](ctx, t, "Clock", nil)
}
