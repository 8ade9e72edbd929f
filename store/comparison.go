package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// A Match is an MLP of either of two suites, known by its weights. Its positions are nil where a suite lacks it.
type Match struct {
	Old, New  *int
	Name      string
	SameTruth bool
}

// Matches lists the MLPs of two rounds, in the order of the second.
func (q Queries) Matches(ctx context.Context, from, to contest.Round) (_ []Match, err error) {
	defer doing(&err, "compare the suites of rounds %q and %q", from.Name, to.Name)
	return list[Match](ctx, q.db, `SELECT was.position, m.position, coalesce(m.name, ''), coalesce((was.truth, was.final_truth) = (m.truth, m.final_truth), true)
		FROM`+suiteTable(`$1`)+`was FULL JOIN`+suiteTable(`$2`)+`m USING (weights) ORDER BY m.position`, from, to)
}

// A ChangedResult is an MLP whose verdict, bill or score differs between a re-score's grading and its source.
type ChangedResult struct {
	Submission    string
	Position      int
	Before, After contest.Result // with the reason, the FLOPs, the compute, the final MSE and the score
}

// EachChangedResult passes them on as they come, since they can be as many as submissions times MLPs.
func (q Queries) EachChangedResult(ctx context.Context, rescore int64, matches []Match, use func(ChangedResult)) (err error) {
	defer doing(&err, "compare the results of re-score %d", rescore)
	var olds, news []*int
	for _, m := range matches {
		olds, news = append(olds, m.Old), append(news, m.New)
	}
	rows := query(ctx, q.db, `SELECT g.submission, pair.* FROM (SELECT * FROM gradings WHERE rescore = $1 ORDER BY id OFFSET 0) g CROSS JOIN LATERAL (
		SELECT new.position, old.reason, old.flops, (old.detail->'compute')::float8, old.final_mse, old.score,
			new.reason, new.flops, (new.detail->'compute')::float8, new.final_mse, new.score
		FROM unnest($2::int[], $3::int[]) AS m (was, now)
		JOIN (SELECT * FROM results WHERE grading = g.source OFFSET 0) old ON old.position = m.was
		JOIN (SELECT * FROM results WHERE grading = g.id OFFSET 0) new ON new.position = m.now
		WHERE (old.reason, old.flops, old.score) <> (new.reason, new.flops, new.score) ORDER BY m.now) pair`, rescore, olds, news)
	var c ChangedResult
	fields := []any{&c.Submission, &c.Position}
	for _, r := range []*contest.Result{&c.Before, &c.After} {
		fields = append(fields, &r.Reason, &r.Measurement.FLOPs, &r.Compute, &r.FinalMSE, &r.Score)
	}
	_, err = pgx.ForEachRow(rows, fields, func() error {
		use(c)
		return nil
	})
	return err
}

// Work counts the MLPs of a re-score that are judged from stored runs, and those that run. An unplanned grading's are in neither.
func (q Queries) Work(ctx context.Context, rescore int64) (reused, rerun int, err error) {
	defer doing(&err, "count the work of re-score %d", rescore)
	counts, err := one[struct{ Reused, Rerun int }](ctx, q.db, `SELECT (SELECT coalesce(sum(reused), 0) FROM gradings WHERE rescore = $1), coalesce(sum(h.count), 0)
		FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.rescore = $1 AND NOT h.reused AND (h.state <> `+shardCancelled+` OR h.attempt > 0)`, rescore)
	return counts.Reused, counts.Rerun, err
}
