package rescore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/scoring"
	"graderd/internal/shards"
	"graderd/internal/standing"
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
			var plans []shards.Planned
			for results := 0; len(waiting) > 0 && results < resultsPerCommit; waiting = waiting[1:] {
				plan, err := j.plan(ctx, waiting[0])
				if err == nil {
					plans, results = append(plans, plan), results+len(j.to)
				} else if err := j.planAlone(ctx, waiting[0]); err != nil {
					return err
				}
			}
			if commit(ctx, s, plans...) == nil {
				continue
			}
			for _, p := range plans {
				if err := j.planAlone(ctx, p.Unplanned); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// planAlone is for a grading that may be what keeps failing. If it does so while the database works, it is parked, and holds up no other.
func (j *judge) planAlone(ctx context.Context, g store.Unplanned) (err error) {
	const tries = 3
	for range tries {
		var plan shards.Planned
		if plan, err = j.plan(ctx, g); err == nil {
			err = commit(ctx, j.store, plan)
		}
		if err == nil || j.store.ProbeWrite(ctx) != nil {
			return err
		}
	}
	return commit(ctx, j.store, shards.Planned{Unplanned: g, Fault: "judge its stored runs: " + err.Error()})
}

func commit(ctx context.Context, s *store.Store, plans ...shards.Planned) error {
	return s.Advance(ctx, "commit what was judged again", func(tx store.Tx) error {
		for _, p := range plans {
			committed, err := shards.CommitPlan(ctx, tx, p)
			if err == nil && committed {
				err = standing.Progressed(ctx, tx, p.Grading)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// A judge remembers the suites of the last grading, which are nearly always those of the next.
type judge struct {
	store    *store.Store
	rounds   string
	from, to contest.Suite
	wanted   store.Wanted
}

func (j *judge) plan(ctx context.Context, g store.Unplanned) (p shards.Planned, err error) {
	p.Unplanned = g
	if rounds := fmt.Sprint(g.From.Name, " ", g.From.Amendment, g.From.Dropped(), g.To.Name, " ", g.To.Amendment, g.To.Dropped()); rounds != j.rounds {
		j.rounds = ""
		if j.from, err = j.store.Suite(ctx, g.From); err != nil {
			return p, err
		}
		if j.to, err = j.store.Suite(ctx, g.To); err != nil {
			return p, err
		}
		j.rounds, j.wanted = rounds, store.FailedPredictions
		if anyNewTruth(j.from, j.to) {
			j.wanted = store.AllPredictions
		}
	}
	shards, err := j.store.Runs(ctx, g.Source, j.wanted)
	if err != nil {
		return p, err
	}
	p.Plan = scoring.Reuse(contest.Record{Round: g.From, Suite: j.from, Failure: g.Failure, Shards: shards}, g.To, j.to)
	if g.ArchiveDropped && p.Plan.Failure == nil && (g.MustRun || len(p.Plan.Reused) < len(g.To.Spans())) {
		p.Plan.Reused = nil
		p.Fault = "it must run again, but its archive was dropped; cancel it in its re-score or, if that is an amendment, cancel the amendment"
	}
	return p, nil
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
