package rescore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/internal/standing"
	"graderd/store"
)

// A Preview compares a re-score's gradings with those before it. It includes sealed MLPs, so it is for admins only.
type Preview struct {
	contest.Rescore
	Differences []rulebook.Difference `json:"rule_differences"`
	Suites      SuiteChange           `json:"suite_differences"`
	SuiteNotes  []string              `json:"suite_changes"` // the same in words
	ReusedMLPs  int                   `json:"reused_mlps"`
	RerunMLPs   int                   `json:"rerun_mlps"`
	Leaderboard Board                 `json:"leaderboard"`
	Submissions []Submission          `json:"submissions"`
	Caveat      string                `json:"caveat,omitempty" doc:"present if the old and the new scores count different numbers of MLPs"`
	Digest      string                `json:"digest" doc:"send it with apply, so that only what this preview shows is applied"`
}

// A Submission is graded on both sides of a Preview.
type Submission struct {
	ID          string          `json:"id"`
	Participant string          `json:"participant"`
	Old         Side            `json:"old"`
	New         Side            `json:"new"`
	Causes      []ranking.Cause `json:"causes"` // of its score's move, the weightiest first
	Changes     []Change        `json:"changed_mlps"`
}

// A Side is a grading and its rank on its round's leaderboard, or 0 if it is not its participant's best.
type Side struct {
	standing.Side
	Rank int `json:"rank,omitempty" doc:"on its round's leaderboard, if it is its participant's best"`
}

// Show previews a re-score as far as it has come. One that was applied shows what it did then.
func Show(ctx context.Context, s *store.Store, id int64) (p Preview, err error) {
	err = s.Read(ctx, fmt.Sprint("preview re-score ", id), func(q store.Queries) error {
		c, err := compare(ctx, q, id)
		if err == nil {
			p = newPreview(c)
		}
		return err
	})
	return p, err
}

func newPreview(c comparison) Preview {
	p := Preview{
		Rescore: c.Rescore, Differences: rulebook.Compare(c.From.Rules, c.To.Rules), Suites: c.suites, SuiteNotes: suiteNotes(c),
		ReusedMLPs: c.ReusedMLPs, RerunMLPs: c.RerunMLPs, Submissions: []Submission{}, Caveat: caveat(c.From, c.To), Digest: c.Digest,
	}
	before, after, causes := ranksOf(c.Source), ranksOf(c.After), map[string][]ranking.Cause{}
	for _, pair := range c.Pairs {
		id := pair.Submission
		causes[id] = causesOf(c, pair)
		p.Submissions = append(p.Submissions, Submission{
			id, pair.Participant, ranked(pair.Old, before[id]), ranked(pair.New, after[id]), causes[id], append([]Change{}, c.changes[id]...),
		})
	}
	p.Leaderboard = newBoard(c.Effect, causes)
	return p
}

func ranksOf(board []standing.Line) map[string]int {
	ranks := make(map[string]int, len(board))
	for _, line := range board {
		ranks[line.Submission] = line.Rank
	}
	return ranks
}

func causesOf(c comparison, pair standing.Pair) []ranking.Cause {
	was, is := pair.Old, pair.New
	switch {
	case was.State == contest.Cancelled || !was.State.Ended() || is.State == contest.Cancelled || !is.State.Ended():
	case was.State != is.State || was.Failure != is.Failure:
		return []ranking.Cause{ranking.Verdict}
	case was.Score != nil && *was.Score != *is.Score:
		causes := c.causes[pair.Submission].List()
		if c.suites.Ranked {
			causes = append(causes, ranking.Suite)
		}
		return causes
	}
	return []ranking.Cause{}
}

func suiteNotes(c comparison) []string {
	if c.Rescore.Amendment {
		return append([]string{}, report.SuiteChanges(c.From, c.To, report.Admin)...)
	}
	notes := []string{}
	if n := c.suites.Dropped; n > 0 {
		notes = append(notes, english.Plural(n, "MLP is", "MLPs are")+" only in the old suite.")
	}
	if n := c.suites.Added; n > 0 {
		notes = append(notes, english.Plural(n, "MLP is", "MLPs are")+" only in the new suite.")
	}
	if n := c.suites.NewTruth; n > 0 {
		notes = append(notes, english.Plural(n, "MLP has", "MLPs have")+" the same weights but other truth.")
	}
	return notes
}

// caveat warns when the two leaderboards count different numbers of MLPs, as after one round is unsealed.
func caveat(from, to contest.Round) string {
	if from.Ranked() == to.Ranked() {
		return ""
	}
	return fmt.Sprintf("Old scores count %s and new scores count %d, as on the two leaderboards. The CSV also has scores over all MLPs.",
		report.MLPs(from.Ranked()), to.Ranked())
}

func ranked(side standing.Side, rank int) Side {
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
