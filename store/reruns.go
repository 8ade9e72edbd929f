package store

import (
	"context"

	"graderd/internal/contest"
)

// AddRerun gives a grading a twin that never counts, and queues it with the re-scores.
func (t Tx) AddRerun(ctx context.Context, source contest.Grading) (int64, error) {
	id, err := value[int64](ctx, t, "AddRerun", args{"source": source.ID})
	if err != nil {
		return 0, err
	}
	return id, t.AddShards(ctx, NewShards{Gradings: []int64{id}, Spans: source.Round.Spans(), Cores: source.Round.Cores, Class: contest.RescoreShard})
}

// LatestReruns numbers a submission's latest in each round.
func (s *Store) LatestReruns(ctx context.Context, submission string) ([]int64, error) {
	return values[int64](ctx, s, "LatestReruns", args{"submission": submission})
}

// UnfinishedRerun numbers that of a grading, or is 0.
func (t Tx) UnfinishedRerun(ctx context.Context, source int64) (int64, error) {
	return value[int64](ctx, t, "UnfinishedRerun", args{"source": source})
}

// LacksPredictionHashes reports whether a grading is from before graderd stored predictions.
func (t Tx) LacksPredictionHashes(ctx context.Context, grading int64) (bool, error) {
	return value[bool](ctx, t, "LacksPredictionHashes", args{"grading": grading})
}

// A Rerun is a grading and its repeat, with their scores over all MLPs.
type Rerun struct {
	First, Again           contest.Grading
	FirstScore, AgainScore *float64
}

// Rerun finds one by the number of its grading.
func (s *Store) Rerun(ctx context.Context, grading int64) (Rerun, error) {
	r, err := one[Rerun](ctx, s, "Rerun", args{"grading": grading})
	return r, ifNone(err, contest.RefuseAs(contest.ErrNotFound, "there is no rerun %d; `graderd review show ID` has a submission's", grading))
}

// A RepeatedResult is one MLP of a Rerun.
type RepeatedResult struct {
	Position                 int
	FirstReason, AgainReason contest.Reason
	Predicted                bool // the first time
	Same                     bool
	// These are set if both are there, and differ. One that was dropped has only its final layer.
	First, Again []byte
}

// RepeatedResults lists those that both gradings have.
func (s *Store) RepeatedResults(ctx context.Context, r Rerun) ([]RepeatedResult, error) {
	type row struct {
		RepeatedResult
		FirstSum, AgainSum string // if they differ
	}
	rows, err := list[row](ctx, s, "RepeatedResults", args{"first": r.First.ID, "again": r.Again.ID})
	if err != nil {
		return nil, err
	}
	var sums []string
	for _, r := range rows {
		sums = append(sums, r.FirstSum, r.AgainSum)
	}
	found, err := s.fetchPredictions(ctx, sums, true)
	var results []RepeatedResult
	for _, r := range rows {
		if r.First == nil {
			r.First = found[r.FirstSum]
		}
		if r.Again == nil {
			r.Again = found[r.AgainSum]
		}
		results = append(results, r.RepeatedResult)
	}
	return results, err
}
