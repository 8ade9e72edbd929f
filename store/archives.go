package store

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
)

const chunkSize = 1 << 20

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
