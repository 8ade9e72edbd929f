package rescore

import (
	"context"
	"maps"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/standing"
	"graderd/store"
)

// A comparison is what a preview is made from: a re-score's effect, and how its MLPs differ.
type comparison struct {
	standing.Effect
	suites  SuiteChange
	changes map[string][]Change
	causes  map[string]ranking.Causes // on the MLPs that both leaderboards count
}

// A SuiteChange counts the MLPs in which two rounds differ. An MLP is known by its weights.
type SuiteChange struct {
	Dropped  int  `json:"dropped_mlps"`
	Added    int  `json:"added_mlps"`
	NewTruth int  `json:"mlps_with_new_truth"`
	Ranked   bool `json:"other_mlps_ranked"` // whether the two leaderboards count different ones
}

// A Change is an MLP of both suites whose verdict or bill differs between a submission's two gradings.
type Change struct {
	Position  int            `json:"mlp_index"`
	Name      string         `json:"mlp_name"`
	OldReason contest.Reason `json:"old_reason"`
	NewReason contest.Reason `json:"new_reason"`
	OldFLOPs  int64          `json:"old_flops"`
	NewFLOPs  int64          `json:"new_flops"`
}

func compare(ctx context.Context, q store.Queries, id int64) (c comparison, err error) {
	if c.Effect, err = standing.EffectOf(ctx, q, id); err != nil {
		return c, err
	}
	matches, err := q.Matches(ctx, c.From, c.To)
	if err != nil {
		return c, err
	}
	common := map[int]store.Match{}
	for _, m := range matches {
		c.suites.Ranked = c.suites.Ranked || ranks(c.From, m.Old) != ranks(c.To, m.New)
		switch {
		case m.New == nil:
			c.suites.Dropped++
		case m.Old == nil:
			c.suites.Added++
		default:
			common[*m.New] = m
		}
		if !m.SameTruth {
			c.suites.NewTruth++
		}
	}

	c.changes, c.causes = map[string][]Change{}, map[string]ranking.Causes{}
	for _, pair := range c.Pairs {
		// Results that came after the re-score was applied are no part of what it did.
		if pair.Old.State == contest.Graded && pair.New.State == contest.Graded {
			c.causes[pair.Submission] = ranking.Causes{}
		}
	}
	err = q.EachChangedResult(ctx, id, slices.Collect(maps.Values(common)), func(r store.ChangedResult) {
		if c.causes[r.Submission] != nil {
			c.add(r, common[r.Position])
		}
	})
	return c, err
}

func (c comparison) add(r store.ChangedResult, m store.Match) {
	before, after := mlpScore(c.From, r.Before), mlpScore(c.To, r.After)
	if before.Reason != after.Reason || before.FLOPs != after.FLOPs {
		c.changes[r.Submission] = append(c.changes[r.Submission], Change{r.Position, m.Name, before.Reason, after.Reason, before.FLOPs, after.FLOPs})
	}
	if ranks(c.From, m.Old) && ranks(c.To, m.New) {
		c.causes[r.Submission].Add(before, after, m.SameTruth)
	}
}

func mlpScore(round contest.Round, r contest.Result) ranking.MLPScore {
	return ranking.MLPScore{Reason: r.Reason, FLOPs: r.Measurement.FLOPs, Budget: round.Rules.FLOPBudget, Compute: r.Compute, FinalMSE: r.FinalMSE, Score: r.Score}
}

// ranks reports whether a round's leaderboard counts the MLP at a position, which may be nil.
func ranks(round contest.Round, position *int) bool {
	return position != nil && (round.RanksAll() || *position < round.FirstSealed())
}
