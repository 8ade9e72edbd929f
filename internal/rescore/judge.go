package rescore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/scoring"
	"graderd/store"
)

// A commit holds up live grading while it lasts, so it takes about this many results.
const (
	resultsPerCommit  = 1000
	gradingsPerCommit = 50
)

// Judge plans the gradings that may reuse stored runs, until none is left or its time is over. It keeps nothing that a kill could lose.
func Judge(ctx context.Context, s *store.Store, atMost time.Duration) error {
	j := judge{store: s}
	for end := time.Now().Add(atMost); time.Now().Before(end); {
		waiting, err := s.Unplanned(ctx, gradingsPerCommit)
		if err != nil || len(waiting) == 0 {
			return err
		}
		for len(waiting) > 0 && time.Now().Before(end) {
			var plans []store.Planned
			for results := 0; len(waiting) > 0 && results < resultsPerCommit; waiting = waiting[1:] {
				plan, err := j.plan(ctx, waiting[0])
				if err != nil {
					return err
				}
				plans, results = append(plans, store.Planned{Unplanned: waiting[0], Plan: plan}), results+len(j.to)
			}
			if err := s.CommitPlans(ctx, plans); err != nil {
				return err
			}
		}
	}
	return nil
}

// A judge remembers the suites of the last grading, which are nearly always those of the next.
type judge struct {
	store    *store.Store
	rounds   string
	from, to contest.Suite
	newTruth bool
}

func (j *judge) plan(ctx context.Context, g store.Unplanned) (_ contest.Plan, err error) {
	if rounds := fmt.Sprint(g.From.Name, " ", g.From.Amendment, " ", g.To.Name, " ", g.To.Amendment); rounds != j.rounds {
		if j.from, err = j.store.Suite(ctx, g.From); err != nil {
			return contest.Plan{}, err
		}
		if j.to, err = j.store.Suite(ctx, g.To); err != nil {
			return contest.Plan{}, err
		}
		j.rounds, j.newTruth = rounds, anyNewTruth(j.from, j.to)
	}
	shards, err := j.store.Runs(ctx, g.Source, j.newTruth)
	if err != nil {
		return contest.Plan{}, err
	}
	return scoring.Reuse(contest.Record{Round: g.From, Suite: j.from, Failure: g.Failure, Shards: shards}, g.To, j.to), nil
}

func anyNewTruth(from, to contest.Suite) bool {
	was := map[string]contest.MLP{}
	for _, mlp := range from {
		was[mlp.WeightsSHA256] = mlp
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(to)), func(mlp contest.MLP) bool {
		old, known := was[mlp.WeightsSHA256]
		return known && !scoring.SameTruth(old, mlp)
	})
}
