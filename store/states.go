package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// settle works out a grading's state after a change to its shards, and announces any news.
// Nothing is announced for a sealed shard's sake alone, as its timing would tell of the MLPs.
func settle(ctx context.Context, tx pgx.Tx, grading int64, publicProgress bool) error {
	var was, now contest.State
	var sealedFailure *contest.Failure // counts once every public shard has passed
	err := tx.QueryRow(ctx, `SELECT g.state, CASE WHEN bool_and(h.state = 'done') THEN 'graded' WHEN bool_or(h.state = 'parked') THEN 'parked'
		WHEN bool_or(h.attempt > 0) THEN 'running' ELSE 'queued' END,
		CASE WHEN bool_and(h.sealed OR h.state = 'done') THEN (SELECT a.detail->'failure' FROM shards x JOIN attempts a ON a.shard = x.id
			WHERE x.grading = $1 AND x.sealed AND a.ending = 'done' AND a.detail->'failure' IS NOT NULL ORDER BY x.first LIMIT 1) END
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
	var public, sealed contest.Tally
	var r contest.Result
	rows := query(ctx, tx, `SELECT sealed, reason, score, final_mse FROM results WHERE grading = $1 ORDER BY position`, grading)
	_, err := pgx.ForEachRow(rows, []any{&r.Sealed, &r.Reason, &r.Score, &r.FinalMSE}, func() error {
		tally := &public
		if r.Sealed {
			tally = &sealed
		}
		tally.Add(r.Reason, r.Score, r.FinalMSE)
		return nil
	})
	if err != nil {
		return err
	}
	err = exec(ctx, tx, `UPDATE gradings SET state = 'graded', ended_at = now(), public = $2, sealed = $3, public_score = $4, full_score = $5 WHERE id = $1`,
		grading, public, sealed, public.Score/float64(public.Done), (public.Score+sealed.Score)/float64(public.Done+sealed.Done))
	if err != nil {
		return err
	}
	return improveStanding(ctx, tx, grading)
}

func failGrading(ctx context.Context, tx pgx.Tx, grading int64, failure *contest.Failure, sealed bool) error {
	err := exec(ctx, tx, `UPDATE gradings SET state = 'failed', ended_at = now(), failure = $2, failed_sealed = $3, flagged = flagged OR $4
		WHERE id = $1`, grading, failure, sealed, failure.Flag != "")
	if err != nil {
		return err
	}
	return abandon(ctx, tx, []int64{grading})
}

// abandon stops the shards of gradings that have ended early, and announces their end.
// A host that runs one finds its lease gone, and kills the worker.
func abandon(ctx context.Context, tx pgx.Tx, gradings []int64) error {
	err := exec(ctx, tx, `WITH stopped AS (
			UPDATE shards SET state = 'cancelled' WHERE grading = ANY ($1) AND state <> 'done' RETURNING id)
		UPDATE attempts SET ended_at = now(), ending = 'cancelled' WHERE shard IN (SELECT id FROM stopped) AND ending IS NULL`, gradings)
	if err != nil {
		return err
	}
	return announce(ctx, tx, `g.id = ANY ($1)`, gradings)
}

func cancelGradings(ctx context.Context, tx pgx.Tx, where string, args ...any) (int, error) {
	ids, err := values[int64](ctx, tx, `UPDATE gradings SET state = 'cancelled', ended_at = now() WHERE ended_at IS NULL AND `+where+` RETURNING id`, args...)
	if err != nil {
		return 0, err
	}
	return len(ids), abandon(ctx, tx, ids)
}
