package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"graderd/internal/contest"
)

// A grading that may reuse the runs of its source starts out unplanned, with no shards. A host reads those runs,
// judges them again, and commits a plan. The shards that it reuses are done at once, and the others wait like any.

// An Unplanned is a grading whose source has ended.
type Unplanned struct {
	Grading, Source int64
	Submission      string
	From, To        contest.Round    // as they are for it
	Failure         *contest.Failure // the source's
	ArchiveDropped  bool
	MustRun         bool // its re-score reuses no run, and only the failure of an entry that has no archive
}

// Unplanned lists the next gradings to plan, oldest first.
func (s *Store) Unplanned(ctx context.Context, limit int) ([]Unplanned, error) {
	all, err := list[Unplanned](ctx, s, "Unplanned", args{"limit": limit})
	for i, g := range all {
		all[i].From, all[i].To = g.From.For(g.Submission), g.To.For(g.Submission)
	}
	return all, err
}

// MarkPlanned reports false for a grading that has meanwhile been cancelled, or planned by another host.
// The turn is that of the live grading whose place it has taken, if that was unfinished.
func (t Tx) MarkPlanned(ctx context.Context, grading int64, reusedMLPs int) (marked bool, turn *int64, err error) {
	turn, err = value[*int64](ctx, t, "MarkPlanned", args{"grading": grading, "reused": reusedMLPs})
	return err == nil, turn, ifNone(err, nil)
}

// ReuseShards gives some of a grading's shards, by their first positions, outcomes whose predictions are stored.
func (t Tx) ReuseShards(ctx context.Context, grading int64, outcomes map[int]contest.StoredOutcome, note string) error {
	var b batch
	for first, outcome := range outcomes {
		b.addResults(grading, outcome.Results, true)
		outcome.Results = nil
		b.add("ReuseShard", args{"grading": grading, "first": first, "host": outcome.Host, "note": note, "detail": outcome.Outcome})
	}
	return t.send(ctx, "ReuseShards", &b)
}

// Wanted says which predictions Runs reads. Those of failed MLPs come with each, unless they were dropped.
type Wanted int

// Publishing needs the final layer alone, which is kept when a prediction is dropped.
const (
	FailedPredictions Wanted = iota
	AllPredictions
	FinalLayers // as the end of each prediction
)

// Runs reads the outcome of each shard that a grading has done, by its first position.
func (s *Store) Runs(ctx context.Context, grading int64, wanted Wanted) (map[int]contest.StoredOutcome, error) {
	type doneShard struct {
		First  int
		Host   string
		Detail contest.Outcome
	}
	var done []doneShard
	var results []contest.Result
	err := s.Read(ctx, fmt.Sprint("read the runs of grading ", grading), func(q Queries) (err error) {
		if done, err = list[doneShard](ctx, q, "DoneShards", args{"grading": grading}); err != nil {
			return err
		}
		which := args{"grading": grading, "passed_too": wanted != FailedPredictions, "final_layers": wanted == FinalLayers}
		results, err = q.results(ctx, grading, "ResultsWithPredictions", which, scanPredicted)
		return err
	})
	if err == nil {
		err = s.fetchWanted(ctx, results, wanted)
	}
	shards := map[int]contest.StoredOutcome{}
	for i, shard := range done {
		for len(results) > 0 && (i+1 == len(done) || results[0].Position < done[i+1].First) {
			shard.Detail.Results = append(shard.Detail.Results, results[0])
			results = results[1:]
		}
		shards[shard.First] = contest.StoredOutcome{Outcome: shard.Detail, Host: shard.Host}
	}
	return shards, err
}

// fetchWanted adds the predictions that are in the bucket.
func (s *Store) fetchWanted(ctx context.Context, results []contest.Result, wanted Wanted) error {
	lacks := func(r contest.Result) bool {
		return r.Prediction != "" && len(r.Measurement.Prediction) == 0 && (wanted != FailedPredictions || r.Reason != contest.OK)
	}
	var sums []string
	for _, r := range results {
		if lacks(r) {
			sums = append(sums, r.Prediction)
		}
	}
	found, err := s.fetchPredictions(ctx, sums, wanted == FinalLayers)
	for i, r := range results {
		if lacks(r) {
			results[i].Measurement.Prediction = contest.Floats(found[r.Prediction])
		}
	}
	return err
}

func scanPredicted(row pgx.CollectableRow) (r contest.Result, err error) {
	var sum string
	var data pgtype.DriverBytes
	err = row.Scan(&r.Position, &sum, &data)
	r.Prediction, r.Measurement.Prediction = sum, contest.Floats(data)
	return r, err
}
