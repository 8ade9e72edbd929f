package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"graderd/internal/admission"

	"github.com/jackc/pgx/v5"
)

const chunkSize = 1 << 20

// errArchiveGone means that another submission had the same archive, and was deleted before this one had the lock.
var errArchiveGone = errors.New("the archive was deleted meanwhile")

// ChangeWithArchive is Change for a transaction that also stores an archive, under a SHA-256 that the caller has checked.
func (s *Store) ChangeWithArchive(ctx context.Context, what, sha256 string, archive *io.SectionReader, fn func(Tx) error) (err error) {
	defer doing(&err, "%s", what)
	for err = errArchiveGone; errors.Is(err, errArchiveGone); {
		err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			// The archive goes before the lock, for which every host would wait meanwhile.
			if err := putArchive(ctx, tx, sha256, io.NewSectionReader(archive, 0, archive.Size())); err != nil {
				return err
			}
			if err := lockChanges(ctx, tx); err != nil {
				return err
			}
			t := Tx{Queries{tx}, tx}
			if has, err := t.HasArchive(ctx, sha256); !has {
				return cmp.Or(err, errArchiveGone)
			}
			if err := fn(t); err != nil {
				return err
			}
			return notify(ctx, tx)
		})
	}
	return err
}

// HasArchive reports whether an archive is stored.
func (q Queries) HasArchive(ctx context.Context, sha256 string) (_ bool, err error) {
	defer doing(&err, "look for the archive %s", sha256)
	return value[bool](ctx, q.db, `SELECT EXISTS (SELECT FROM archive_chunks WHERE archive = $1)`, sha256)
}

// Spares lists the archives that a participant has stored without using quota, latest first.
func (t Tx) Spares(ctx context.Context, participant string) ([]admission.Spare, error) {
	return list[admission.Spare](ctx, t.db, `SELECT id, (SELECT coalesce(sum(octet_length(data)), 0) FROM archive_chunks WHERE archive = s.archive),
		s.disqualification IS NOT NULL OR
			EXISTS (SELECT FROM gradings WHERE submission = s.id AND (ended_at IS NULL OR s.trial AND s.withdrawal IS NULL AND stop = `+stopHeld+`))
		FROM submissions s WHERE participant = $1 AND storage = 'spare' ORDER BY submitted_at DESC`, participant)
}

// DropArchives deletes those of some submissions, but for any that another submission keeps.
func (t Tx) DropArchives(ctx context.Context, submissions []string) error {
	if len(submissions) == 0 {
		return nil
	}
	return exec(ctx, t.db, `WITH dropped AS (UPDATE submissions SET storage = 'dropped' WHERE id = ANY ($1) RETURNING archive)
		DELETE FROM archive_chunks c WHERE archive IN (SELECT archive FROM dropped)
		AND NOT EXISTS (SELECT FROM submissions WHERE archive = c.archive AND storage <> 'dropped' AND id <> ALL ($1))`, submissions)
}

func putArchive(ctx context.Context, tx querier, sha256 string, archive io.Reader) error {
	for position := 0; ; position++ {
		chunk, err := io.ReadAll(io.LimitReader(archive, chunkSize))
		if err != nil {
			return err
		}
		added, err := affected(ctx, tx, `INSERT INTO archive_chunks VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, sha256, position, chunk)
		if err != nil || added == 0 || len(chunk) < chunkSize {
			return err
		}
	}
}

// CopyArchive writes a stored archive to w.
func (s *Store) CopyArchive(ctx context.Context, sha256 string, w io.Writer) (err error) {
	defer doing(&err, "read the archive %s", sha256)
	rows := query(ctx, s.pool, `SELECT data FROM archive_chunks WHERE archive = $1 ORDER BY position`, sha256)
	var chunk []byte
	read, err := pgx.ForEachRow(rows, []any{&chunk}, func() error {
		_, err := w.Write(chunk)
		return err
	})
	if err == nil && read.RowsAffected() == 0 {
		return fmt.Errorf("the database has no archive %s", sha256)
	}
	return err
}

// Image returns the SHA-256 of the runtime image that a host has shared for a recipe, or "".
func (s *Store) Image(ctx context.Context, recipe string) (_ string, err error) {
	defer doing(&err, "look the shared image up")
	sha256, err := value[string](ctx, s.pool, `SELECT sha256 FROM images WHERE recipe = $1`, recipe)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return sha256, err
}

// SetImage records that a runtime image is in NATS.
func (s *Store) SetImage(ctx context.Context, recipe, sha256 string) (err error) {
	defer doing(&err, "record the shared image")
	return exec(ctx, s.pool, `INSERT INTO images VALUES ($1, $2) ON CONFLICT (recipe) DO UPDATE SET sha256 = $2`, recipe, sha256)
}
