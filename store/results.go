package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// recordResults stores the results of a shard that has just run, with their predictions.
func recordResults(ctx context.Context, tx pgx.Tx, shard shardRow, results []contest.Result) error {
	if len(results) != shard.Count {
		return fmt.Errorf("shard %d has %d MLPs, but %d results", shard.Shard, shard.Count, len(results))
	}
	g, err := one[struct {
		Round contest.Round
		Trial bool
	}](ctx, tx, `SELECT `+roundAs(`g.amendment`)+`, s.trial FROM`+gradingTables+`WHERE g.id = $1`, shard.Grading)
	if err != nil {
		return err
	}
	results = slices.Clone(results)
	var batch pgx.Batch
	for i, position := range shard.Positions(g.Round.Dropped()) {
		r := &results[i]
		if r.Position != position {
			return fmt.Errorf("shard %d has a result of MLP %d in place of %d", shard.Shard, r.Position, position)
		}
		r.Sealed = shard.Sealed
		// Nothing judges a trial again.
		if len(r.Measurement.Prediction) > 0 && !g.Trial {
			data := contest.FloatBytes(r.Measurement.Prediction)
			sum := sha256.Sum256(data)
			r.Prediction = fmt.Sprintf("%x", sum)
			batch.Queue(`WITH known AS (UPDATE predictions SET stored_at = clock_timestamp(), data = coalesce(data, $2) WHERE sha256 = $1 RETURNING true)
				INSERT INTO predictions SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM known)`, sum[:], data)
		}
	}
	queueResults(&batch, shard.Grading, results, false)
	return tx.SendBatch(ctx, &batch).Close()
}

// queueResults takes results whose predictions are stored.
func queueResults(batch *pgx.Batch, grading int64, results []contest.Result, reused bool) {
	for _, r := range results {
		batch.Queue(`INSERT INTO results VALUES ($1, $2, $3, $4, $5, $6, $7, $8, decode(nullif($9, ''), 'hex'))`,
			grading, r.Position, r.Sealed, r.Reason, r.Measurement.FLOPs, r.FinalMSE, r.Score, r, r.Prediction)
	}
	if slices.ContainsFunc(results, func(r contest.Result) bool { return r.Flag != "" }) {
		// A flag that comes with a stored run is as old as that run, so a clearance still covers it.
		batch.Queue(`UPDATE gradings g SET flagged = true, suspect = suspect OR $2,
			flagged_at = greatest(flagged_at, coalesce((SELECT flagged_at FROM gradings WHERE id = g.source AND $3), now())) WHERE id = $1`,
			grading, slices.ContainsFunc(results, contest.Result.Suspect), reused)
	}
}
