package store

import (
	"context"
	"slices"
	"time"

	"graderd/internal/contest"
)

// Predictions counts those that a round's gradings use.
func (s *Store) Predictions(ctx context.Context, round string) (_ contest.Predictions, err error) {
	defer doing(&err, "count the predictions of round %q", round)
	return one[contest.Predictions](ctx, s.pool, `SELECT count(data), coalesce(sum(octet_length(data)), 0) FROM predictions
		WHERE sha256 IN (SELECT x.prediction FROM results x JOIN gradings g ON g.id = x.grading WHERE g.round = $1)`, round)
}

// Clock is the database's time. Under the lock no run is half stored, so any prediction that is stored later is dated later.
func (t Tx) Clock(ctx context.Context) (time.Time, error) {
	return value[time.Time](ctx, t.db, `SELECT clock_timestamp()`)
}

// A Drop picks the predictions that only some of a round's submissions have, and that no run has returned since a time.
type Drop struct {
	Round      string
	SentBefore time.Time
	Except     []string
	Since      time.Time
}

// DropPredictions cuts them down to their final layers.
func (s *Store) DropPredictions(ctx context.Context, d Drop) (dropped contest.Predictions, err error) {
	defer doing(&err, "drop predictions of round %q", d.Round)
	type unwanted struct {
		SHA256 []byte
		Width  int
	}
	all, err := list[unwanted](ctx, s.pool, `SELECT x.prediction, max((v.rules->'width')::int) FROM results x JOIN gradings g ON g.id = x.grading
		JOIN submissions s ON s.id = g.submission JOIN round_versions v ON (v.round, v.amendment) = (g.round, g.amendment)
		WHERE x.prediction IS NOT NULL GROUP BY 1 HAVING bool_and(s.round = $1 AND s.submitted_at < $2 AND s.id NOT IN (SELECT unnest($3::text[])))`,
		d.Round, d.SentBefore, d.Except)
	for batch := range slices.Chunk(all, 200) { // so that no commit of a shard waits long for a row
		var sums [][]byte
		var widths []int
		for _, p := range batch {
			sums, widths = append(sums, p.SHA256), append(widths, p.Width)
		}
		cut, err := one[contest.Predictions](ctx, s.pool, `WITH whole AS (SELECT sha256, octet_length(data) AS size, width
				FROM predictions JOIN unnest($1::bytea[], $2::int[]) AS unwanted (sha256, width) USING (sha256)
				WHERE stored_at < $3 AND data IS NOT NULL FOR UPDATE OF predictions SKIP LOCKED),
			cut AS (UPDATE predictions p SET final_layer = substring(data FROM size - 4 * width + 1), data = NULL FROM whole WHERE p.sha256 = whole.sha256)
			SELECT count(*), coalesce(sum(size), 0) FROM whole`, sums, widths, d.Since)
		if err != nil {
			return dropped, err
		}
		dropped = contest.Predictions{Count: dropped.Count + cut.Count, Bytes: dropped.Bytes + cut.Bytes}
	}
	return dropped, err
}

// LackingPredictions lists the submissions of those gradings that have no final layer stored for an MLP that passed.
func (q Queries) LackingPredictions(ctx context.Context, gradings []int64) (_ []string, err error) {
	defer doing(&err, "look for missing predictions")
	return values[string](ctx, q.db, `SELECT submission FROM gradings g WHERE id = ANY ($1) AND EXISTS (
		SELECT FROM results x WHERE x.grading = g.id AND reason = $2 AND NOT EXISTS (SELECT FROM predictions WHERE sha256 = x.prediction)) ORDER BY 1`,
		gradings, contest.OK)
}
