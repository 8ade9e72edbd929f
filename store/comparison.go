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
func (q Queries) Matches(ctx context.Context, from, to contest.Round) ([]Match, error) {
	return list[Match](ctx, q, "Matches", args{"from": from, "to": to})
}

// A ChangedResult is an MLP whose verdict, bill or score differs between a re-score's grading and its source.
type ChangedResult struct {
	Submission    string
	Position      int
	Before, After contest.Result // with the reason, the FLOPs, the compute, the final MSE and the score
}

// EachChangedResult passes them on as they come, since they can be as many as submissions times MLPs.
func (q Queries) EachChangedResult(ctx context.Context, rescore int64, matches []Match, use func(ChangedResult)) error {
	var olds, news []*int
	for _, m := range matches {
		olds, news = append(olds, m.Old), append(news, m.New)
	}
	var c ChangedResult
	fields := []any{&c.Submission, &c.Position}
	for _, r := range []*contest.Result{&c.Before, &c.After} {
		fields = append(fields, &r.Reason, &r.Measurement.FLOPs, &r.Compute, &r.FinalMSE, &r.Score)
	}
	return read(ctx, q, "ChangedResults", args{"rescore": rescore, "olds": olds, "news": news}, func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, fields, func() error {
			use(c)
			return nil
		})
		return err
	})
}

// Work counts the MLPs of a re-score that are judged from stored runs, and those that run. An unplanned grading's are in neither.
func (q Queries) Work(ctx context.Context, rescore int64) (reused, rerun int, err error) {
	counts, err := one[struct{ Reused, Rerun int }](ctx, q, "Work", args{"rescore": rescore})
	return counts.Reused, counts.Rerun, err
}
