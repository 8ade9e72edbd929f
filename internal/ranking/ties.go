package ranking

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
)

// ByMLP is an entry's score on each MLP that it ran, by position.
type ByMLP map[int]float64

// NewByMLP pairs positions with their scores.
func NewByMLP(positions []int, scores []float64) ByMLP {
	by := make(ByMLP, len(positions))
	for i, position := range positions {
		by[position] = scores[i]
	}
	return by
}

// ScoresOf is the same for some results.
func ScoresOf(results []contest.Result) ByMLP {
	by := make(ByMLP, len(results))
	for _, r := range results {
		by[r.Position] = r.Score
	}
	return by
}

// Ranked lists the scores on the MLPs that some entries all run, in the suite's order. With no entries named, those are all of the final's.
func (s ByMLP) Ranked(extensions []contest.Extension, submissions ...string) (scores []float64) {
	others := slices.DeleteFunc(contest.TieBreaks(extensions), func(e contest.Extension) bool {
		return len(submissions) > 0 && !slices.ContainsFunc(submissions, func(id string) bool { return !slices.Contains(e.Submissions, id) })
	})
	for _, position := range slices.Sorted(maps.Keys(s)) {
		if !slices.ContainsFunc(others, func(e contest.Extension) bool { return e.Has(position) }) {
			scores = append(scores, s[position])
		}
	}
	return scores
}

// Score is the mean over the MLPs that all entries run.
func (s ByMLP) Score(extensions []contest.Extension) float64 { return mean(s.Ranked(extensions)) }

// TieScores gives the mean over the larger suite of each tie-break that a submission is in. That is all MLPs which its entries have in common.
func (s ByMLP) TieScores(extensions []contest.Extension, submission string) (means contest.TieScores) {
	for _, e := range extensions {
		if !slices.Contains(e.Submissions, submission) {
			continue
		}
		if means == nil {
			means = contest.TieScores{}
		}
		means[e.First] = mean(s.Ranked(extensions, e.Submissions...))
	}
	return means
}

// mean adds in order, so that every CPU gets the same last bit.
func mean(scores []float64) (sum float64) {
	for _, score := range scores {
		sum += score
	}
	return sum / float64(len(scores))
}

// Place ranks each participant's best entry, as in 1, 1, 3.
//
// The entries of each tie-break, in turn, keep the places that they hold together, in the order of their TieScores.
// Neighbours share a rank if the last score that they were both compared by is equal, or if one of the ties has both.
func Place(entries []Entry, extensions []contest.Extension, ties [][]string) []Entry {
	board, breaks := Best(entries), inTurn(contest.TieBreaks(extensions))
	for _, e := range breaks {
		var places []int
		var tied []Entry
		for i, entry := range board {
			if _, in := entry.TieScores[e.First]; in {
				places, tied = append(places, i), append(tied, entry)
			}
		}
		slices.SortStableFunc(tied, func(a, b Entry) int { return cmp.Compare(a.TieScores[e.First], b.TieScores[e.First]) })
		for i, place := range places {
			board[place] = tied[i]
		}
	}
	for i := range board {
		board[i].Rank = i + 1
		if i > 0 && (equal(board[i-1], board[i], breaks) || inOneTie(board[i-1], board[i], ties)) {
			board[i].Rank = board[i-1].Rank
		}
	}
	return board
}

// inTurn puts a tie-break after any later one that has all its entries and more, since its own have more MLPs in common.
func inTurn(breaks []contest.Extension) (order []contest.Extension) {
	for _, e := range breaks {
		var others, within []contest.Extension
		for _, earlier := range order {
			if slices.ContainsFunc(earlier.Submissions, func(id string) bool { return !slices.Contains(e.Submissions, id) }) || len(earlier.Submissions) == len(e.Submissions) {
				others = append(others, earlier)
			} else {
				within = append(within, earlier)
			}
		}
		order = slices.Concat(others, []contest.Extension{e}, within)
	}
	return order
}

func equal(a, b Entry, breaks []contest.Extension) bool {
	for _, e := range slices.Backward(breaks) {
		x, hasA := a.TieScores[e.First]
		y, hasB := b.TieScores[e.First]
		if hasA && hasB {
			return x == y
		}
	}
	return a.Score == b.Score
}

func inOneTie(a, b Entry, ties [][]string) bool {
	return slices.ContainsFunc(ties, func(ids []string) bool {
		return slices.Contains(ids, a.Submission) && slices.Contains(ids, b.Submission)
	})
}

// PrizeRanks counts a board's ranks again without the entries that are not eligible, which get 0.
func PrizeRanks(ranks []int, eligible []bool) []int {
	prizes := make([]int, len(ranks))
	ahead, level := 0, 0
	for i, rank := range ranks {
		if i > 0 && rank != ranks[i-1] {
			ahead, level = ahead+level, 0
		}
		if eligible[i] {
			prizes[i], level = ahead+1, level+1
		}
	}
	return prizes
}

// Doubts is Ranges for a board from Place. Two entries of a tie-break are compared on all the MLPs that both ran.
func Doubts(board []Entry, scores map[string]ByMLP, extensions []contest.Extension) []Range {
	byScore := sorted(board)
	var common [][]float64
	for _, e := range byScore {
		common = append(common, scores[e.Submission].Ranked(extensions))
	}
	found := map[string]*Range{}
	for i, r := range Ranges(common) {
		found[byScore[i].Submission] = &r
	}
	pair := func(a, b Entry, also ...string) Paired {
		return Pair(scores[a.Submission].Ranked(extensions, also...), scores[b.Submission].Ranked(extensions, also...))
	}
	count := func(a, b Entry, p Paired, step int) {
		if p.Difference > 0 {
			a, b = b, a
		}
		if p.Clear() {
			found[a.Submission].High -= step
			found[b.Submission].Low += step
		}
	}
	tied := slices.DeleteFunc(byScore, func(e Entry) bool { return len(e.TieScores) == 0 })
	for i, a := range tied {
		for _, b := range tied[i+1:] {
			count(a, b, pair(a, b), -1)
			count(a, b, pair(a, b, a.Submission, b.Submission), 1)
		}
	}

	ranges := make([]Range, len(board))
	for i, e := range board {
		r := *found[e.Submission]
		r.Low, r.High = min(r.Low, e.Rank), max(r.High, e.Rank)
		if i+1 == len(board) {
			r.TiedWithNext = false
		} else if next := board[i+1]; len(e.TieScores)+len(next.TieScores) > 0 {
			r.TiedWithNext = !pair(e, next, e.Submission, next.Submission).Clear()
		}
		ranges[i] = r
	}
	return ranges
}

// MLPsToSeparate estimates how many MLPs in all would tell two entries apart four times in five, if their mean difference and its
// spread are as these MLPs show. It is false if they show no difference, or are too few to show a spread.
func MLPsToSeparate(a, b []float64) (mlps int, known bool) {
	const deviations = 1.96 + 0.84 // for a 95% interval, and a power of 80%
	difference, spread := stat.MeanStdDev(floats.SubTo(make([]float64, len(a)), a, b), nil)
	ratio := deviations * spread / difference
	needed := math.Ceil(ratio * ratio)
	if !(needed < math.MaxInt32) {
		return 0, false
	}
	return max(int(needed), FewestMLPs), true
}
