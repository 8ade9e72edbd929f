// Package rescore shows admins what applying a re-score would change.
package rescore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
	"graderd/store"
)

// A Preview compares a re-score's gradings with those before it. It includes sealed MLPs, so it is for admins only.
type Preview struct {
	store.Rescore
	Differences []rulebook.Difference `json:"rule_differences"`
	Submissions []Submission          `json:"submissions"`
	Caveat      string                `json:"caveat,omitempty"` // why the scores may differ though no MLP does
}

// A Submission is graded on both sides of a Preview.
type Submission struct {
	ID          string         `json:"id"`
	Participant string         `json:"participant"`
	Old         Side           `json:"old"`
	New         Side           `json:"new"`
	Changes     []store.Change `json:"changed_mlps"`
}

// A Side is a grading and its rank among all graded submissions of its round, or 0 if it has no score.
type Side struct {
	store.Side
	Rank int `json:"rank,omitempty"`
}

// Show previews a re-score as far as it has come.
func Show(ctx context.Context, s *store.Store, id int64) (Preview, error) {
	comparison, err := s.Compare(ctx, id)
	if err != nil {
		return Preview{}, err
	}
	return newPreview(comparison), nil
}

func newPreview(c store.Comparison) Preview {
	changes := map[string][]store.Change{}
	for _, change := range c.Changes {
		changes[change.Submission] = append(changes[change.Submission], change)
	}
	before := ranking(c.FromScores, c.Pairs, func(p store.Pair) store.Side { return p.Old })
	after := ranking(c.ToScores, c.Pairs, func(p store.Pair) store.Side { return p.New })

	p := Preview{Rescore: c.Rescore, Differences: rulebook.Compare(c.From.Rules, c.To.Rules), Submissions: []Submission{}, Caveat: caveat(c.From, c.To)}
	for _, pair := range c.Pairs {
		p.Submissions = append(p.Submissions, Submission{
			pair.Submission, pair.Participant, ranked(pair.Old, before), ranked(pair.New, after),
			append([]store.Change{}, changes[pair.Submission]...),
		})
	}
	return p
}

// caveat warns when the two leaderboards count different numbers of MLPs, as after one round is unsealed.
func caveat(from, to contest.Round) string {
	if from.Ranked() == to.Ranked() {
		return ""
	}
	return fmt.Sprintf("Old scores count %d MLP(s) and new scores count %d, as on the two leaderboards. The CSV also has scores over all MLPs.",
		from.Ranked(), to.Ranked())
}

// ranking sorts a round's scores as they would be with one side of each pair current,
// so that the ranks are the same before and after the re-score is applied.
func ranking(current map[string]float64, pairs []store.Pair, pick func(store.Pair) store.Side) []float64 {
	scores := map[string]float64{}
	maps.Copy(scores, current)
	for _, pair := range pairs {
		if side := pick(pair); side.Score != nil {
			scores[pair.Submission] = *side.Score
		} else if side.State == contest.Failed {
			delete(scores, pair.Submission)
		}
	}
	return slices.Sorted(maps.Values(scores))
}

// ranked gives equal scores the same rank.
func ranked(side store.Side, ranking []float64) Side {
	if side.Score == nil {
		return Side{Side: side}
	}
	better, _ := slices.BinarySearch(ranking, *side.Score)
	return Side{side, better + 1}
}
