package store

// An oversized entry keeps to its rulebook, but does not fit the host. That is our fault, so it is parked and uses no
// quota. Finding it out takes every core of a host, though, so each participant may cause it only so often.

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// maxOversized is how many of a participant's submissions may be parked as oversized within a day.
const maxOversized = 3

func countOversized(ctx context.Context, q querier, participant string) (int, error) {
	return value[int](ctx, q, `SELECT count(DISTINCT grading) FROM shards
		WHERE state = 'parked' AND participant = $1 AND turn IS NOT NULL AND oversized_at > now() - interval '24 hours'`, participant)
}

func checkOversized(ctx context.Context, q querier, participant string) error {
	n, err := countOversized(ctx, q, participant)
	if err == nil && n >= maxOversized {
		return refuse(ErrQuota, "%d submissions of %q were parked within 24 hours for needing more memory than the grader has, and the limit is %d; "+
			"ask the organisers to resume or cancel them, or send a smaller entry when that time is over", n, participant, maxOversized)
	}
	return err
}

// parkBehindOversized parks what would only repeat an oversized shard's trial: the rest of its grading and,
// once the participant is at the limit, all that they have waiting.
func parkBehindOversized(ctx context.Context, tx pgx.Tx, shard int64) error {
	// How far the public shards got must not depend on a sealed one.
	err := exec(ctx, tx, `UPDATE shards h SET state = 'parked', cause = x.cause, oversized_at = NULL FROM shards x
		WHERE x.id = $1 AND h.grading = x.grading AND h.state IN ('waiting', 'released') AND (h.sealed OR NOT x.sealed)`, shard)
	if err != nil {
		return err
	}
	owner, err := one[struct {
		Participant string
		Grading     int64
		Live        bool
	}](ctx, tx, `SELECT participant, grading, turn IS NOT NULL FROM shards WHERE id = $1`, shard)
	if err != nil || !owner.Live {
		return err
	}
	n, err := countOversized(ctx, tx, owner.Participant)
	if err != nil || n < maxOversized {
		return err
	}
	held, err := values[int64](ctx, tx, `WITH held AS (UPDATE shards SET state = 'parked', cause = $3, oversized_at = NULL
			WHERE participant = $1 AND turn IS NOT NULL AND state IN ('waiting', 'released') AND grading <> $2 RETURNING grading)
		SELECT DISTINCT grading FROM held ORDER BY 1`,
		owner.Participant, owner.Grading, fmt.Sprintf("not tried, as %d of the participant's submissions did not fit the host", n))
	for _, grading := range held {
		if err := settle(ctx, tx, grading, false); err != nil {
			return err
		}
	}
	return err
}
