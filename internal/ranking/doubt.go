package ranking

// A suite is a sample of all MLPs, so a score is an estimate. Entries meet the same MLPs, and are compared by a paired sign-flip
// test of the mean difference. To flip some signs is to split the suite in two parts, and the flipped mean is as far from zero as
// the real one just when the leader fails to lead on one of the parts. So the test counts such upsets, and its interval is
// the middle of the parts' mean differences. A huge difference on one MLP can add an upset only if it goes
// against the leader. The worse mean is behind on a part of every split, so it is never found better.
//
// `graderd verify` repeats this on other CPUs. So sums run in the MLPs' order, and nothing is multiplied, which a CPU might fuse.
// A change to any result needs a new format in package publish.

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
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

const (
	// FewestMLPs can tell two entries apart. One of two equal entries wins all of five MLPs more often than one time in twenty.
	FewestMLPs = 6
	// A suite of up to so many MLPs is split in every way. A larger one is split as many times, at random.
	exactMLPs = 10
)

// splits are the ways in which a suite is cut in two. Split k has the parts 2k and 2k+1.
type splits struct {
	partsOf [][]uint16 // by MLP
	sizes   []float64  // by part
	// A lead is clear with fewer upsets than this.
	tail int
}

func newSplits(mlps int) splits {
	// The count includes the split that flips no sign. That is always an upset, and so is not stored.
	count := 1 << (min(mlps, exactMLPs) - 1)
	s := splits{partsOf: make([][]uint16, mlps), sizes: make([]float64, 2*(count-1)), tail: count / 20}
	for mlp := range mlps {
		s.partsOf[mlp] = make([]uint16, count-1)
	}
	random := rand.NewPCG(0, 0)
	for k := 0; k < count-1; {
		sizes := s.sizes[2*k:][:2]
		clear(sizes)
		for mlp := range mlps {
			side := (k + 1) >> mlp & 1
			if mlps > exactMLPs {
				side = int(random.Uint64() & 1)
			}
			s.partsOf[mlp][k] = uint16(2*k + side)
			sizes[side]++
		}
		if !slices.Contains(sizes, 0) { // or else it is drawn again
			k++
		}
	}
	return s
}

// means is an entry's mean score on each part.
func (s splits) means(scores []float64) []float64 {
	means := make([]float64, len(s.sizes))
	for mlp, score := range scores {
		for _, part := range s.partsOf[mlp] {
			means[part] += score
		}
	}
	floats.Div(means, s.sizes)
	return means
}

// leads reports whether the means a are clearly better than the means b.
func (s splits) leads(a, b []float64) bool {
	upsets := 0
	for part := range a {
		if a[part] >= b[part] {
			upsets++
		}
		if upsets >= s.tail {
			return false
		}
	}
	return true
}

// A Paired compares A's scores with B's on the same MLPs. Lower is better, so a negative difference favours A.
type Paired struct {
	MLPs       int     `json:"mlps"`
	Difference float64 `json:"difference" doc:"the mean of A's score less B's"`
	// Its 95% interval. Fewer than FewestMLPs give none.
	Low    *float64 `json:"low" doc:"with high, the 95% interval of the difference by a paired sign-flip test; fewer than 6 MLPs give none"`
	High   *float64 `json:"high"`
	Wins   int      `json:"wins"` // A's
	Losses int      `json:"losses"`
	Ties   int      `json:"ties"`
}

// Pair takes two scores for each of at least one MLP.
func Pair(a, b []float64) Paired {
	p := Paired{MLPs: len(a)}
	for mlp := range a {
		p.Difference += a[mlp] - b[mlp]
		switch {
		case a[mlp] < b[mlp]:
			p.Wins++
		case a[mlp] > b[mlp]:
			p.Losses++
		default:
			p.Ties++
		}
	}
	p.Difference /= float64(p.MLPs)
	if p.MLPs < FewestMLPs {
		return p
	}
	s := newSplits(p.MLPs)
	differences := s.means(a)
	floats.Sub(differences, s.means(b))
	slices.Sort(differences)
	p.Low = new(differences[s.tail-1])
	p.High = new(differences[len(differences)-s.tail])
	return p
}

// Clear reports whether the interval leaves out zero.
func (p Paired) Clear() bool { return p.Low != nil && (*p.Low > 0 || *p.High < 0) }

// A Range is the ranks that are left to an entry, behind all that are clearly better and ahead of all that are clearly worse.
type Range struct {
	Low, High    int
	TiedWithNext bool
}

// Ranges judges every pair of entries as Pair does. It takes each entry's scores by MLP, in the leaderboard's order.
func Ranges(scores [][]float64) []Range {
	entries := len(scores)
	ranges := make([]Range, entries)
	for i := range ranges {
		ranges[i] = Range{Low: 1, High: entries, TiedWithNext: i+1 < entries}
	}
	if entries == 0 || len(scores[0]) < FewestMLPs {
		return ranges
	}
	s := newSplits(len(scores[0]))
	means := make([][]float64, entries)
	// Most pairs have no upset to count: next to the usual score, one's worst part is better than the other's best.
	best, worst := make([]float64, entries), make([]float64, entries)
	usual, relative := s.means(medians(scores)), make([]float64, len(s.sizes))
	for i := range entries {
		means[i] = s.means(scores[i])
		floats.DivTo(relative, means[i], usual)
		best[i], worst[i] = slices.Min(relative), slices.Max(relative)
	}
	for i := range entries {
		for j := i + 1; j < entries; j++ {
			apart := worst[i] < best[j] || s.leads(means[i], means[j])
			if !apart {
				continue
			}
			ranges[i].High--
			ranges[j].Low++
			if j == i+1 {
				ranges[i].TiedWithNext = false
			}
		}
	}
	return ranges
}

// medians is the entries' middle score on each MLP.
func medians(scores [][]float64) []float64 {
	middle, column := make([]float64, len(scores[0])), make([]float64, len(scores))
	for mlp := range middle {
		for entry := range scores {
			column[entry] = scores[entry][mlp]
		}
		slices.Sort(column)
		middle[mlp] = column[len(column)/2]
	}
	return middle
}
