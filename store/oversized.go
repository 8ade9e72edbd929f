package store

// An oversized entry keeps to its rulebook, but does not fit the host.

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/admission"
	"graderd/internal/schedule"
)

// countOversized counts the submissions of participant $1 that were parked as oversized in the last day. Withdrawing them does not help.
const countOversized = `SELECT count(DISTINCT grading) FROM (SELECT * FROM shards WHERE state = ` + shardParked + ` AND participant = $1
	UNION ALL SELECT h.* FROM submissions s JOIN gradings g ON g.submission = s.id JOIN shards h ON h.grading = g.id WHERE s.participant = $1 AND s.withdrawal IS NOT NULL) x
	WHERE turn IS NOT NULL AND oversized_at > now() - interval '24 hours'`

// parkBehindOversized parks what would only repeat an oversized shard's trial: the rest of its grading and,
// once the participant is at the limit, all that they have waiting.
func parkBehindOversized(ctx context.Context, tx pgx.Tx, shard int64) error {
	// How far the public shards got must not depend on a sealed one.
	err := exec(ctx, tx, `UPDATE shards h SET state = `+shardParked+`, cause = x.cause, oversized_at = NULL FROM shards x
		WHERE x.id = $1 AND h.grading = x.grading AND h.state IN (`+shardWaiting+`, `+shardOffered+`) AND (h.sealed OR NOT x.sealed)`, shard)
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
	n, err := value[int](ctx, tx, countOversized, owner.Participant)
	if err != nil || n < admission.MaxOversized {
		return err
	}
	held, err := values[int64](ctx, tx, `WITH held AS (UPDATE shards SET state = `+shardParked+`, cause = $3, oversized_at = NULL
			WHERE participant = $1 AND turn IS NOT NULL AND state IN (`+shardWaiting+`, `+shardOffered+`) AND grading <> $2 RETURNING grading)
		SELECT DISTINCT grading FROM held ORDER BY 1`,
		owner.Participant, owner.Grading, schedule.Untried(n))
	for _, grading := range held {
		if err := settle(ctx, tx, grading, false); err != nil {
			return err
		}
	}
	return err
}
