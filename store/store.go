// Package store keeps in PostgreSQL everything that cannot be made again, or for large files in a Bucket.
// It holds named queries and the locks, and no rules.
//
// A use case opens a transaction with Change or Read. It reads facts, asks a pure function what follows from them, and writes that.
package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"golang.org/x/sync/semaphore"

	"graderd/internal/contest"
	"graderd/migrations"
)

// idleLimit ends the transaction of a host that has frozen inside it, and is holding the others up.
const idleLimit = 15 * time.Second

// A Store is a pool of connections to the database.
type Store struct {
	Queries
	pool      *pgxpool.Pool
	changes   broadcast
	advancing *semaphore.Weighted

	bucket        Bucket                    // or nil
	bucketOurs    atomic.Bool               // it has passed a probe
	bucketWritten atomic.Pointer[time.Time] // nil after a write has failed
}

// Open does not connect yet: every call connects if it must, so a Store outlives the server's restarts.
func Open(url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx's error repeats the URL, and cannot hide the password in one that it cannot read.
		return nil, contest.Refuse("postgres.url is not a valid connection string, or names a file that cannot be read")
	}
	if config.MaxConns = max(config.MaxConns, 3); !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 10
	}
	config.ConnConfig.ConnectTimeout = 5 * time.Second
	// configs/fleet/pgbouncer.ini repeats these.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = fmt.Sprint(idleLimit.Milliseconds())
	config.ConnConfig.RuntimeParams["timezone"] = "UTC" // of the times inside JSON
	config.ConnConfig.RuntimeParams["jit"] = "off"      // it takes longer than any query here
	config.ConnConfig.RuntimeParams["default_transaction_isolation"] = "read committed"
	config.AfterConnect = cleanJSON
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &Store{Queries: Queries{pool}, pool: pool, advancing: semaphore.NewWeighted(1)}, err
}

// Close closes the connections.
func (s *Store) Close() { s.pool.Close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) (err error) {
	defer contest.Doing(&err, "reach PostgreSQL")
	return s.pool.Ping(ctx)
}

// ProbeWrite reports whether the database and the bucket take a write. It changes nothing.
func (s *Store) ProbeWrite(ctx context.Context) error {
	if err := exec(ctx, s, "ProbeWrite", nil); err != nil {
		return fmt.Errorf("write to PostgreSQL: %w", err)
	}
	return s.ProbeBucket(ctx)
}

// Migrate brings the schema up to date. It refuses a schema that is newer than this program, and changes none that a host is using.
func (s *Store) Migrate(ctx context.Context) error { return s.migrateTo(ctx, 0) }

// migrateTo takes 0 for the latest version.
func (s *Store) migrateTo(ctx context.Context, version int64) (err error) {
	defer contest.Doing(&err, "migrate the database")
	defer func() { err = explainRights(err, s.pool.Config().ConnConfig) }()
	db := stdlib.OpenDBFromPool(s.pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files)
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
	if version = cmp.Or(version, known); have >= version {
		return nil
	}
	if err := s.requireNoHost(ctx, have); err != nil {
		return err
	}
	// The lock is that of a transaction beside the migrations, since a session's does not work through a pooler.
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := exec(ctx, Queries{tx}, "LockForLong", args{"key": migrationLock}); err != nil {
			return err
		}
		_, err := provider.UpTo(ctx, version)
		return err
	})
}

// requireNoHost fails while a host works on an earlier schema. That is no refusal: a daemon waits until the host has gone.
func (s *Store) requireNoHost(ctx context.Context, schema int64) error {
	if schema == 0 {
		return nil
	}
	running, err := values[string](ctx, s, "LivingHosts", nil)
	if len(running) > 0 {
		return fmt.Errorf("an earlier graderd still runs on %s; stop it or upgrade it there", strings.Join(running, ", "))
	}
	return err
}

// A Page is part of a list.
type Page struct{ Offset, Limit int }
