package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// ParkedCauses lists the causes of the faults that have parked shards, each once.
func (s *Store) ParkedCauses(ctx context.Context) (_ []string, err error) {
	defer doing(&err, "list why shards are parked")
	return values[string](ctx, s.pool, `SELECT DISTINCT cause FROM shards WHERE state = `+shardParked)
}

// Resume puts back in the queue the shards that were parked for a cause, now that it is mended.
func (s *Store) Resume(ctx context.Context, act Act, cause string) (err error) {
	defer doing(&err, "resume parked shards")
	return s.change(ctx, func(tx pgx.Tx) error {
		resumed, err := list[struct {
			Grading    int64
			Submission string
		}](ctx, tx, `UPDATE shards h SET state = `+shardWaiting+`, faults = 0, not_before = now() FROM gradings g
			WHERE h.state = `+shardParked+` AND h.cause = $1 AND g.id = h.grading RETURNING g.id, g.submission`, cause)
		if err != nil {
			return err
		}
		for i, r := range resumed {
			if slices.Index(resumed, r) < i {
				continue
			}
			if err := settle(ctx, tx, r.Grading, false); err != nil {
				return err
			}
			if err := act.record(ctx, tx, "retry", r.Submission); err != nil {
				return err
			}
		}
		return nil
	})
}
