package rescore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/store"
)

// A Preview compares a re-score's gradings with those before it. It includes sealed MLPs, so it is for admins only.
type Preview struct {
	store.Rescore
	Differences []rulebook.Difference `json:"rule_differences"`
	Suites      store.SuiteChange     `json:"suite_differences"`
	SuiteNotes  []string              `json:"suite_changes"` // the same in words
	ReusedMLPs  int                   `json:"reused_mlps"`
	RerunMLPs   int                   `json:"rerun_mlps"`
	Leaderboard Board                 `json:"leaderboard"`
	Submissions []Submission          `json:"submissions"`
	Caveat      string                `json:"caveat,omitempty"` // why the scores may differ though no MLP does
}

// A Submission is graded on both sides of a Preview.
type Submission struct {
	ID          string          `json:"id"`
	Participant string          `json:"participant"`
	Old         Side            `json:"old"`
	New         Side            `json:"new"`
	Causes      []ranking.Cause `json:"causes"` // of its score's move, the weightiest first
	Changes     []store.Change  `json:"changed_mlps"`
}

// A Side is a grading and its rank on its round's leaderboard, or 0 if it is not its participant's best.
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
	p := Preview{
		Rescore: c.Rescore, Differences: rulebook.Compare(c.From.Rules, c.To.Rules), Suites: c.Suites, SuiteNotes: suiteNotes(c),
		ReusedMLPs: c.ReusedMLPs, RerunMLPs: c.RerunMLPs, Submissions: []Submission{}, Caveat: caveat(c.From, c.To),
	}
	source := leaders(c.From, with(c.FromEntries, c, func(p store.Pair) store.Side { return p.Old }))
	target := leaders(c.To, with(c.ToEntries, c, func(p store.Pair) store.Side { return p.New }))
	before, after, causes := ranking.Ranks(source), ranking.Ranks(target), map[string][]ranking.Cause{}
	for _, pair := range c.Pairs {
		id := pair.Submission
		causes[id] = causesOf(c, pair)
		p.Submissions = append(p.Submissions, Submission{
			id, pair.Participant, ranked(pair.Old, before[id]), ranked(pair.New, after[id]), causes[id], append([]store.Change{}, changes[id]...),
		})
	}
	p.Leaderboard = newBoard(c, source, target, causes)
	return p
}

func leaders(round contest.Round, entries []ranking.Entry) []ranking.Entry {
	return ranking.Best(ranking.Nominees(entries, round.Places()))
}

func causesOf(c store.Comparison, pair store.Pair) []ranking.Cause {
	was, is := pair.Old, pair.New
	switch {
	case was.State == contest.Cancelled || !was.State.Ended() || is.State == contest.Cancelled || !is.State.Ended():
	case was.State != is.State || was.Failure != is.Failure:
		return []ranking.Cause{ranking.Verdict}
	case was.Score != nil && *was.Score != *is.Score:
		causes := c.Causes[pair.Submission].List()
		if c.Suites.Ranked {
			causes = append(causes, ranking.Suite)
		}
		return causes
	}
	return []ranking.Cause{}
}

func suiteNotes(c store.Comparison) []string {
	if c.Rescore.Amendment {
		return append([]string{}, report.SuiteChanges(c.From, c.To, report.Admin)...)
	}
	notes := []string{}
	for _, note := range []struct {
		mlps int
		text string
	}{
		{c.Suites.Dropped, "%d MLP(s) are only in the old suite."},
		{c.Suites.Added, "%d MLP(s) are only in the new suite."},
		{c.Suites.NewTruth, "%d MLP(s) have the same weights but other truth."},
	} {
		if note.mlps > 0 {
			notes = append(notes, fmt.Sprintf(note.text, note.mlps))
		}
	}
	return notes
}

// caveat warns when the two leaderboards count different numbers of MLPs, as after one round is unsealed.
func caveat(from, to contest.Round) string {
	if from.Ranked() == to.Ranked() {
		return ""
	}
	return fmt.Sprintf("Old scores count %d MLP(s) and new scores count %d, as on the two leaderboards. The CSV also has scores over all MLPs.",
		from.Ranked(), to.Ranked())
}

// with gives a round's entries as they would be with one side of each pair current,
// so that a preview is the same before and after the re-score is applied.
func with(current []ranking.Entry, c store.Comparison, pick func(store.Pair) store.Side) []ranking.Entry {
	entries := map[string]ranking.Entry{}
	for _, e := range current {
		entries[e.Submission] = e
	}
	for _, pair := range c.Pairs {
		if side := pick(pair); side.Score != nil {
			entries[pair.Submission] = ranking.Entry{
				Submission: pair.Submission, Participant: pair.Participant, Grading: side.Grading, Score: *side.Score, SubmittedAt: c.SubmittedAt[pair.Submission],
				PublicScore: side.PublicScore, Chosen: pair.Chosen,
			}
		} else if side.State == contest.Failed || c.Rescore.Amendment { // an amended round shows no score from before
			delete(entries, pair.Submission)
		}
	}
	return slices.Collect(maps.Values(entries))
}

func ranked(side store.Side, rank int) Side {
	if side.Score == nil {
		rank = 0
	}
	return Side{side, rank}
}

// Page keeps part of the leaderboard and of the submissions, movers first, and reports whether more follow.
func (p Preview) Page(page store.Page) (_ Preview, more bool) {
	more = max(len(p.Submissions), len(p.Leaderboard.Rows))-page.Offset > page.Limit
	p.Submissions = slices.Clone(p.Submissions)
	slices.SortStableFunc(p.Submissions, func(a, b Submission) int { return cmp.Compare(b.move(), a.move()) })
	p.Submissions, p.Leaderboard.Rows = cut(p.Submissions, page), cut(p.Leaderboard.Rows, page)
	return p, more
}

func cut[T any](all []T, page store.Page) []T {
	rest := all[min(page.Offset, len(all)):]
	return rest[:min(page.Limit, len(rest))]
}

func (s Submission) move() float64 {
	if len(s.Causes) == 0 {
		return float64(min(0, len(s.Changes)-1))
	}
	return move(s.Old.Score, s.New.Score)
}

// move goes by ratio, since scores span many powers of ten. Gaining or losing a score is the largest.
func move(before, after *float64) float64 {
	switch {
	case before == nil || after == nil:
		return math.Inf(1)
	case *before == *after:
		return 0
	}
	return math.Abs(math.Log(*after / *before))
}

// Open reports whether the re-score can still be applied or cancelled.
func (p Preview) Open() bool { return p.State == contest.RescoreOpen }

// Applied reports whether it can be reverted.
func (p Preview) Applied() bool { return p.State == contest.RescoreApplied }
