package ranking

// A suite is a sample of all MLPs, so a score is an estimate. Entries meet the same MLPs, and are compared MLP by MLP.

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// meanAndMargin gives half of Student's 95% interval, for which it needs two values.
func meanAndMargin(values []float64) (mean float64, margin *float64) {
	mean, deviation := stat.MeanStdDev(values, nil)
	if n := float64(len(values)); n > 1 {
		margin = new(distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n))
	}
	return mean, margin
}

// A Paired compares A's scores with B's on the same MLPs. Lower is better, so a negative difference favours A.
type Paired struct {
	MLPs       int     `json:"mlps"`
	Difference float64 `json:"difference"` // the mean of A's score less B's
	// Its 95% interval. One MLP gives none.
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
	Wins   int      `json:"wins"` // A's
	Losses int      `json:"losses"`
	Ties   int      `json:"ties"`
}

// Pair takes two scores for each of at least one MLP.
func Pair(a, b []float64) Paired {
	differences := floats.SubTo(make([]float64, len(a)), a, b)
	mean, margin := meanAndMargin(differences)
	p := Paired{MLPs: len(a), Difference: mean}
	if margin != nil {
		p.Low, p.High = new(mean-*margin), new(mean+*margin)
	}
	p.Wins = floats.Count(func(d float64) bool { return d < 0 }, differences)
	p.Losses = floats.Count(func(d float64) bool { return d > 0 }, differences)
	p.Ties = p.MLPs - p.Wins - p.Losses
	return p
}

// Clear reports whether the interval leaves out zero.
func (p Paired) Clear() bool { return p.Low != nil && (*p.Low > 0 || *p.High < 0) }

const resamples = 1000

// A Range is the best and the worst rank that an entry has on 95% of suites like this one.
type Range struct{ Low, High int }

// Ranges draws suites from the MLPs, with replacement and a fixed seed, and ranks on each. It takes each entry's scores by MLP,
// in the leaderboard's order. Equal scores share all their places, and a range always holds the entry's own rank.
func Ranges(scores [][]float64) []Range {
	if len(scores) == 0 {
		return nil
	}
	entries, mlps := len(scores), len(scores[0])
	draws, random := mat.NewDense(resamples, mlps, nil), rand.NewPCG(0, 0)
	for i := range resamples * mlps {
		draws.RawRowView(i / mlps)[random.Uint64()%uint64(mlps)]++
	}
	var sums mat.Dense
	sums.Mul(draws, mat.NewDense(entries, mlps, slices.Concat(scores...)).T())

	type place struct {
		sum   float64
		entry int
	}
	order := make([]place, entries)
	best, worst := make([]int32, entries*resamples), make([]int32, entries*resamples)
	for draw := range resamples {
		for entry, sum := range sums.RawRowView(draw) {
			order[entry] = place{sum, entry}
		}
		slices.SortFunc(order, func(a, b place) int { return cmp.Compare(a.sum, b.sum) })
		for first, end := 0, 0; first < entries; first = end {
			for end < entries && cmp.Compare(order[end].sum, order[first].sum) == 0 {
				end++
			}
			for _, p := range order[first:end] {
				best[p.entry*resamples+draw], worst[p.entry*resamples+draw] = int32(first+1), int32(end)
			}
		}
	}

	const tail = resamples / 40
	ranges, counts := make([]Range, entries), make([]int, entries+1)
	for i := range ranges {
		ranges[i] = Range{min(i+1, nth(best[i*resamples:][:resamples], tail, counts)), max(i+1, nth(worst[i*resamples:][:resamples], resamples-1-tail, counts))}
	}
	return ranges
}

// nth is the rank that sorting would put at an index. Counting is quicker.
func nth(ranks []int32, index int, counts []int) (rank int) {
	clear(counts)
	for _, r := range ranks {
		counts[r]++
	}
	for ; index >= counts[rank]; rank++ {
		index -= counts[rank]
	}
	return rank
}
