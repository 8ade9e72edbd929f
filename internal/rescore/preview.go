package rescore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/ranking"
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
	before := ranks(c.FromEntries, c, func(p store.Pair) store.Side { return p.Old })
	after := ranks(c.ToEntries, c, func(p store.Pair) store.Side { return p.New })

	p := Preview{Rescore: c.Rescore, Differences: rulebook.Compare(c.From.Rules, c.To.Rules), Submissions: []Submission{}, Caveat: caveat(c.From, c.To)}
	for _, pair := range c.Pairs {
		p.Submissions = append(p.Submissions, Submission{
			pair.Submission, pair.Participant, ranked(pair.Old, before[pair.Submission]), ranked(pair.New, after[pair.Submission]),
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

// ranks places a round's submissions as they would be with one side of each pair current,
// so that the ranks are the same before and after the re-score is applied.
func ranks(current []ranking.Entry, c store.Comparison, pick func(store.Pair) store.Side) map[string]int {
	entries := map[string]ranking.Entry{}
	for _, e := range current {
		entries[e.Submission] = e
	}
	for _, pair := range c.Pairs {
		if side := pick(pair); side.Score != nil {
			entries[pair.Submission] = ranking.Entry{
				Submission: pair.Submission, Participant: pair.Participant, Grading: side.Grading, Score: *side.Score, SubmittedAt: c.SubmittedAt[pair.Submission],
			}
		} else if side.State == contest.Failed {
			delete(entries, pair.Submission)
		}
	}
	return ranking.Ranks(slices.Collect(maps.Values(entries)))
}

func ranked(side store.Side, rank int) Side {
	if side.Score == nil {
		rank = 0
	}
	return Side{side, rank}
}

// Open reports whether the re-score can still be applied or cancelled.
func (p Preview) Open() bool { return contest.RescoreState(p.State) == contest.RescoreOpen }

// Applied reports whether it can be reverted.
func (p Preview) Applied() bool { return contest.RescoreState(p.State) == contest.RescoreApplied }
