// Package store keeps in PostgreSQL everything that cannot be made again.
//
// A use case opens a transaction with Change or Read. It reads facts, asks a pure function what follows from them, and writes that.
package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"graderd/internal/contest"
	"graderd/migrations"
)

// Keys of advisory locks.
const (
	changeLock  = 0x67726164_01
	eventsLock  = 0x67726164_02
	aicrowdLock = 0x67726164 // with a second key for the submission
)

// idleLimit ends the transaction of a host that has frozen inside it, and is holding the others up.
const idleLimit = 15 * time.Second

// doing is contest.Doing, but leaves bare the errors that callers may compare with ==.
func doing(err *error, format string, args ...any) {
	if !slices.Contains([]error{ErrStale, ErrElsewhere}, *err) {
		contest.Doing(err, format, args...)
	}
}

// Queries read the database: through the pool, or within a transaction.
type Queries struct{ db querier }

// A Tx is a transaction that holds the lock, so what it reads stays true until it ends.
type Tx struct {
	Queries
	tx pgx.Tx
}

// A Store is a pool of connections to the database.
type Store struct {
	Queries
	pool    *pgxpool.Pool
	changes broadcast
}

// Open does not connect yet: every call connects if it must, so a Store outlives the server's restarts.
func Open(url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx's error repeats the URL, and cannot hide the password in one that it cannot read.
		return nil, contest.Refuse("postgres.url is not a valid connection string, or names a file that cannot be read")
	}
	config.MaxConns = max(config.MaxConns, 10)
	config.ConnConfig.ConnectTimeout = 5 * time.Second
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = fmt.Sprint(idleLimit.Milliseconds())
	config.ConnConfig.RuntimeParams["timezone"] = "UTC" // of the times inside JSON
	config.ConnConfig.RuntimeParams["jit"] = "off"      // it takes longer than any query here
	// A statement must see what was committed while its transaction waited for a lock, whatever the server's default.
	config.ConnConfig.RuntimeParams["default_transaction_isolation"] = "read committed"
	config.AfterConnect = cleanJSON
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &Store{Queries: Queries{pool}, pool: pool}, err
}

// Close closes the connections.
func (s *Store) Close() { s.pool.Close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) (err error) {
	defer doing(&err, "reach PostgreSQL")
	return s.pool.Ping(ctx)
}

// Migrate brings the schema up to date. It refuses a schema that is newer than this program, and changes none that a host is using.
func (s *Store) Migrate(ctx context.Context) (err error) {
	defer doing(&err, "migrate the database")
	defer func() { err = explainRights(err, s.pool.Config().ConnConfig) }()
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(s.pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	have, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if have > known {
		return contest.Refuse("the database has schema version %d, but this graderd knows only up to %d; upgrade graderd", have, known)
	}
	if have == known {
		return nil
	}
	if err := s.requireNoHost(ctx, have); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// requireNoHost fails while a host works on an earlier schema. That is no refusal: a daemon waits until the host has gone.
func (s *Store) requireNoHost(ctx context.Context, schema int64) error {
	if schema == 0 {
		return nil
	}
	running, err := values[string](ctx, s.pool, `SELECT name FROM hosts h WHERE `+hostAlive+` ORDER BY name`)
	if len(running) > 0 {
		return fmt.Errorf("an earlier graderd still runs on %s; stop it or upgrade it there", strings.Join(running, ", "))
	}
	return err
}

// followIndexes is for a transaction that reads the head of a queue. A queue fills faster than its statistics
// follow; told that it is short, the planner would read all of it, and keep that plan.
const followIndexes = `set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true)`

// exclusively runs a transaction while no other change to gradings, shards or events can. A contest
// makes a few of those a second, so one lock costs little, and it rules out races and deadlocks.
func (s *Store) exclusively(ctx context.Context, fn func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := lockChanges(ctx, tx); err != nil {
			return err
		}
		return fn(tx)
	})
}

func lockChanges(ctx context.Context, tx pgx.Tx) error {
	return exec(ctx, tx, `SELECT pg_advisory_xact_lock($1), `+followIndexes, changeLock)
}

// change is exclusively for a transaction that other hosts should hear of.
func (s *Store) change(ctx context.Context, fn func(pgx.Tx) error) error {
	return s.exclusively(ctx, func(tx pgx.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return notify(ctx, tx)
	})
}

// Change runs a use case under the lock. What it is doing goes into the message of any fault.
func (s *Store) Change(ctx context.Context, what string, fn func(Tx) error) (err error) {
	defer doing(&err, "%s", what)
	return s.change(ctx, func(tx pgx.Tx) error { return fn(Tx{Queries{tx}, tx}) })
}

// Read runs several queries that must agree with each other.
func (s *Store) Read(ctx context.Context, what string, fn func(Queries) error) (err error) {
	defer doing(&err, "%s", what)
	return s.snapshot(ctx, func(tx pgx.Tx) error { return fn(Queries{tx}) })
}

func notify(ctx context.Context, tx pgx.Tx) error { return exec(ctx, tx, `NOTIFY graderd`) }

// snapshot runs several reads that must agree with each other.
func (s *Store) snapshot(ctx context.Context, fn func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, fn)
}

// A Page is part of a list.
type Page struct{ Offset, Limit int }
