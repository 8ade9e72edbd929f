package store

import (
	"context"
	"fmt"
)

// ProbeWrite reports whether the database can commit a new row, and keeps nothing. Ping succeeds on a full disk and
// on a read-only server. The table is new because a change to an old one may fit in the room that it already has.
func (s *Store) ProbeWrite(ctx context.Context) error {
	if err := exec(ctx, s.pool, `CREATE TEMPORARY TABLE probe ON COMMIT DROP AS SELECT 1`); err != nil {
		return fmt.Errorf("write to PostgreSQL: %w", err)
	}
	return nil
}
