package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// A Stoppable is a grading as Stop's callers need to know it.
type Stoppable struct {
	Grading, Rescore, Source int64
	Ended, InOpenRescore     bool
}

// GradingsOf lists all of a submission's, or a trial's.
func (t Tx) GradingsOf(ctx context.Context, submission string) ([]Stoppable, error) {
	return list[Stoppable](ctx, t.db, `SELECT id, coalesce(rescore, 0), coalesce(source, 0), ended_at IS NOT NULL,
		EXISTS (SELECT FROM rescores WHERE id = g.rescore AND state = `+rescoreOpen+`) FROM gradings g WHERE submission = $1`, submission)
}

// Stop cancels gradings, and their shards that are not done. One that has failed stays as it is.
func (t Tx) Stop(ctx context.Context, gradings []int64, why contest.Stop) error {
	err := exec(ctx, t.db, `UPDATE gradings SET state = `+gradingCancelled+`, stop = $2, ended_at = coalesce(ended_at, now())
		WHERE id = ANY ($1) AND state <> `+gradingFailed, gradings, why)
	if err != nil {
		return err
	}
	return stopShards(ctx, t.tx, gradings)
}

// stopShards makes a host that runs one find its lease gone, and kill the worker.
func stopShards(ctx context.Context, tx pgx.Tx, gradings []int64) error {
	return exec(ctx, tx, `WITH stopped AS (
			UPDATE shards SET state = `+shardCancelled+` WHERE grading = ANY ($1) AND state <> `+shardDone+` RETURNING id)
		UPDATE attempts SET ended_at = now(), ending = `+attemptCancelled+` WHERE shard IN (SELECT id FROM stopped) AND ending IS NULL`, gradings)
}

// Hold stops all gradings of some submissions, graded ones and trials' too.
func (t Tx) Hold(ctx context.Context, submissions []string) error {
	gradings, err := values[int64](ctx, t.db, `SELECT id FROM gradings WHERE submission = ANY ($1) AND stop IS NULL`, submissions)
	if err != nil {
		return err
	}
	return t.Stop(ctx, gradings, contest.Held)
}

// Unhold undoes Hold for those of the submissions that nothing bars. It returns how many gradings those have.
func (t Tx) Unhold(ctx context.Context, submissions []string) (int, error) {
	return value[int](ctx, t.db, `WITH freed AS (
			UPDATE gradings g SET stop = NULL, ended_at = CASE WHEN full_score IS NOT NULL THEN ended_at END,
				state = CASE WHEN full_score IS NOT NULL THEN `+gradingGraded+`
					WHEN EXISTS (SELECT FROM shards WHERE grading = g.id AND attempt > 0) THEN `+gradingRunning+` ELSE `+gradingQueued+` END
			FROM submissions s WHERE s.id = ANY ($1) AND g.submission = s.id AND g.stop = `+stopHeld+`
				AND s.disqualification IS NULL AND s.withdrawal IS NULL AND NOT s.late RETURNING g.id),
		resumed AS (UPDATE shards SET state = `+shardWaiting+`, progress = 0, faults = 0, not_before = now()
			WHERE grading IN (SELECT id FROM freed) AND state = `+shardCancelled+`)
		SELECT count(*) FROM freed`, submissions)
}
