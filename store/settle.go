package store

// A grading's state follows from its shards, and is worked out again in the transaction that changes one.
// The same transaction writes its totals and its event, so these always agree.

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/ranking"
)

// settle works out a grading's state after a change to its shards, and announces any news.
// Nothing is announced for a sealed shard's sake alone, as its timing would tell of the MLPs.
func settle(ctx context.Context, tx pgx.Tx, grading int64, publicProgress bool) error {
	var was, now contest.State
	var sealedFailure *contest.Failure // counts once every public shard has passed
	err := tx.QueryRow(ctx, `SELECT g.state, CASE WHEN bool_and(h.state = `+shardDone+`) THEN `+gradingGraded+` WHEN bool_or(h.state = `+shardParked+`) THEN `+gradingParked+`
		WHEN bool_or(h.attempt > 0) THEN `+gradingRunning+` ELSE `+gradingQueued+` END,
		CASE WHEN bool_and(h.sealed OR h.state = `+shardDone+`) THEN (SELECT a.detail->'failure' FROM shards x JOIN attempts a ON a.shard = x.id
			WHERE x.grading = $1 AND x.sealed AND a.ending = `+attemptDone+` AND a.detail->'failure' IS NOT NULL ORDER BY x.first LIMIT 1) END
		FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.id = $1 GROUP BY g.state`, grading).Scan(&was, &now, &sealedFailure)
	switch {
	case err != nil:
	case sealedFailure != nil:
		return failGrading(ctx, tx, grading, sealedFailure, true)
	case now == contest.Graded:
		err = finishGrading(ctx, tx, grading)
	case now != was:
		err = exec(ctx, tx, `UPDATE gradings SET state = $2 WHERE id = $1`, grading, now)
	case !publicProgress:
		return nil
	}
	if err != nil {
		return err
	}
	return announce(ctx, tx, `g.id = $1`, grading)
}

func finishGrading(ctx context.Context, tx pgx.Tx, grading int64) error {
	rows := query(ctx, tx, `SELECT sealed, reason, score, final_mse FROM results WHERE grading = $1 ORDER BY position`, grading)
	results, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (r contest.Result, err error) {
		err = row.Scan(&r.Sealed, &r.Reason, &r.Score, &r.FinalMSE)
		return r, err
	})
	if err != nil {
		return err
	}
	public, sealed := ranking.Tallies(results)
	publicScore, _ := ranking.Mean(public) // a final has none
	fullScore, _ := ranking.Mean(public, sealed)
	return exec(ctx, tx, `UPDATE gradings SET state = `+gradingGraded+`, ended_at = now(), public = $2, sealed = $3,
		public_score = nullif($4::float8, 'NaN'), full_score = $5 WHERE id = $1`, grading, public, sealed, publicScore, fullScore)
}

func failGrading(ctx context.Context, tx pgx.Tx, grading int64, failure *contest.Failure, sealed bool) error {
	err := exec(ctx, tx, `UPDATE gradings SET state = `+gradingFailed+`, ended_at = now(), failure = $2, failed_sealed = $3, flagged = flagged OR $4,
		flagged_at = CASE WHEN $4 THEN coalesce(flagged_at, now()) ELSE flagged_at END WHERE id = $1`, grading, failure, sealed, failure.Flag != "")
	if err != nil {
		return err
	}
	if err := stopShards(ctx, tx, []int64{grading}); err != nil {
		return err
	}
	return announce(ctx, tx, `g.id = $1`, grading)
}
