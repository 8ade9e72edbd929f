package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Predictions counts stored predictions. Equal ones count once.
type Predictions struct {
	Count int64 `json:"predictions"`
	Bytes int64 `json:"bytes"`
}

// Predictions counts those that a round's gradings use.
func (s *Store) Predictions(ctx context.Context, round string) (_ Predictions, err error) {
	defer doing(&err, "count the predictions of round %q", round)
	return one[Predictions](ctx, s.pool, `SELECT count(*), coalesce(sum(octet_length(data)), 0) FROM predictions
		WHERE sha256 IN (SELECT x.prediction FROM results x JOIN gradings g ON g.id = x.grading WHERE g.round = $1)`, round)
}

// DropPredictions deletes the predictions of the submissions that were sent to a round before a time.
// It keeps those of a submission that is on any leaderboard, and those that another submission shares.
func (s *Store) DropPredictions(ctx context.Context, act Act, round string, before time.Time) (dropped Predictions, err error) {
	defer doing(&err, "drop predictions of round %q", round)
	var began time.Time
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := findRound(ctx, tx, round); err != nil {
			return err
		}
		// Under the lock, no run is half stored. One that returns the same values from now on renews them.
		if err := lockChanges(ctx, tx); err != nil {
			return err
		}
		if began, err = value[time.Time](ctx, tx, `SELECT clock_timestamp()`); err != nil {
			return err
		}
		return act.record(ctx, tx, "predictions drop", fmt.Sprintf("%s before %s", round, before.UTC().Format(time.RFC3339)))
	})
	if err != nil {
		return dropped, err
	}
	unwanted, err := values[[]byte](ctx, s.pool, `SELECT x.prediction FROM results x JOIN gradings g ON g.id = x.grading JOIN submissions s ON s.id = g.submission
		WHERE x.prediction IS NOT NULL GROUP BY 1 HAVING bool_and(s.round = $1 AND s.submitted_at < $2
			AND s.id NOT IN (SELECT submission FROM standings JOIN gradings best ON best.id = grading))`, round, before)
	for batch := range slices.Chunk(unwanted, 200) { // so that no commit of a shard waits long for a row
		gone, err := one[Predictions](ctx, s.pool, `WITH gone AS (DELETE FROM predictions WHERE sha256 IN (
				SELECT sha256 FROM predictions WHERE sha256 = ANY ($1) AND stored_at < $2 FOR UPDATE SKIP LOCKED) RETURNING octet_length(data) AS size)
			SELECT count(*), coalesce(sum(size), 0) FROM gone`, batch, began)
		if err != nil {
			return dropped, err
		}
		dropped = Predictions{dropped.Count + gone.Count, dropped.Bytes + gone.Bytes}
	}
	return dropped, err
}

// Unpublishable counts a round's gradings that are unfinished or in an open re-score, and lists the submissions on its leaderboard that lack a prediction which counts.
func (s *Store) Unpublishable(ctx context.Context, round string) (unfinished int, incomplete []string, err error) {
	defer doing(&err, "check round %q", round)
	err = s.pool.QueryRow(ctx, `SELECT (SELECT count(*) FROM gradings WHERE round = $1 AND (current AND ended_at IS NULL
			OR rescore IN (SELECT id FROM rescores WHERE state = `+rescoreOpen+`))),
		ARRAY(SELECT g.submission FROM standings best JOIN gradings g ON g.id = best.grading WHERE best.round = $1 AND EXISTS (
			SELECT FROM results x WHERE x.grading = g.id AND reason = $2 AND NOT EXISTS (SELECT FROM predictions WHERE sha256 = x.prediction)) ORDER BY 1)`,
		round, contest.OK).Scan(&unfinished, &incomplete)
	return unfinished, incomplete, err
}
