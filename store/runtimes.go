package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// AddRuntime stores a version of flopscope for all hosts. One that is there stays as it is.
func (s *Store) AddRuntime(ctx context.Context, act Act, runtime contest.Runtime, archive []byte) (err error) {
	defer doing(&err, "store flopscope %s", runtime.Version)
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		added, err := affected(ctx, tx, `INSERT INTO runtimes VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, runtime.Version, runtime, archive)
		if err != nil || added == 0 {
			return err
		}
		return errors.Join(act.record(ctx, tx, "runtime add", runtime.Version), notify(ctx, tx))
	})
}

// Runtimes lists the versions of flopscope that were added.
func (s *Store) Runtimes(ctx context.Context) (_ []contest.Runtime, err error) {
	defer doing(&err, "list the added versions of flopscope")
	return values[contest.Runtime](ctx, s.pool, `SELECT detail FROM runtimes ORDER BY detail->'added_at'`)
}

// RuntimeArchive reads the files of an added version.
func (s *Store) RuntimeArchive(ctx context.Context, version string) (_ []byte, err error) {
	defer doing(&err, "read flopscope %s", version)
	return value[[]byte](ctx, s.pool, `SELECT archive FROM runtimes WHERE version = $1`, version)
}
