package publish

// Folders of format 1 state their doubts by these methods, which must therefore never change.

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"graderd/internal/ranking"
)

// format1Ranges takes the middle 95% of each entry's ranks on suites drawn with replacement. Equal scores share all their places.
func format1Ranges(scores [][]float64) (ranges []ranking.Range) {
	if len(scores) == 0 {
		return nil
	}
	const suites, tail = 1000, 25
	entries, mlps := len(scores), len(scores[0])
	draws, random := mat.NewDense(suites, mlps, nil), rand.NewPCG(0, 0)
	for i := range suites * mlps {
		draws.RawRowView(i / mlps)[random.Uint64()%uint64(mlps)]++
	}
	var sums mat.Dense
	sums.Mul(draws, mat.NewDense(entries, mlps, slices.Concat(scores...)).T())
	best, worst := make([][suites]int32, entries), make([][suites]int32, entries)
	for suite := range suites {
		sorted := slices.Clone(sums.RawRowView(suite))
		slices.Sort(sorted)
		for entry, sum := range sums.RawRowView(suite) {
			best[entry][suite] = int32(1 + sort.SearchFloat64s(sorted, sum))
			worst[entry][suite] = int32(sort.Search(entries, func(i int) bool { return sorted[i] > sum }))
		}
	}
	for i := range entries {
		slices.Sort(best[i][:])
		slices.Sort(worst[i][:])
		ranges = append(ranges, ranking.Range{
			Low:          min(i+1, int(best[i][tail])),
			High:         max(i+1, int(worst[i][suites-1-tail])),
			TiedWithNext: i+1 < entries && !format1Apart(scores[i], scores[i+1]),
		})
	}
	return ranges
}

// format1Apart reports whether Student's 95% interval of the mean difference leaves out zero.
func format1Apart(a, b []float64) bool {
	n := float64(len(a))
	mean, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, len(a)), a, b), nil)
	return n > 1 && math.Abs(mean) > distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)*deviation/math.Sqrt(n)
}
