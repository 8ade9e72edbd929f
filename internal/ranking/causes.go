package ranking

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"graderd/internal/contest"
)

// A Cause is why a score has moved between two gradings of a submission.
type Cause string

// Budget means that the same bill is another share of it. Prediction means that a new run returned other values.
const (
	Verdict      Cause = "verdict"
	Bill         Cause = "bill"
	ResidualTime Cause = "residual time"
	Truth        Cause = "truth"
	Suite        Cause = "suite"
	Budget       Cause = "budget"
	Prediction   Cause = "prediction"
)

// An MLPScore is what one MLP's score is made of.
type MLPScore struct {
	Reason                   contest.Reason
	FLOPs, Budget            int64
	Compute, FinalMSE, Score float64
}

// priced is the price of the residual time, to the FLOP.
func (m MLPScore) priced() float64 { return math.Round(m.Compute - float64(m.FLOPs)) }

// Causes weighs each cause by how far it has moved the scores of MLPs.
type Causes map[Cause]float64

// Add takes the two scores of one MLP.
func (c Causes) Add(before, after MLPScore, sameTruth bool) {
	if before.Score == after.Score {
		return
	}
	if (before.Reason == contest.OK) != (after.Reason == contest.OK) {
		c[Verdict] += math.Abs(after.Score - before.Score)
		return
	}
	was, is := before.Score/cmp.Or(before.FinalMSE, 1), after.Score/cmp.Or(after.FinalMSE, 1)
	if moved := math.Abs(after.FinalMSE-before.FinalMSE) * max(was, is); moved > 0 && sameTruth {
		c[Prediction] += moved
	} else if moved > 0 {
		c[Truth] += moved
	}
	if math.Abs(is-was) < 1e-12 { // a division's rounding
		return
	}
	for cause, flops := range map[Cause]float64{
		Bill:         float64(after.FLOPs - before.FLOPs),
		ResidualTime: after.priced() - before.priced(),
		Budget:       float64(after.Budget-before.Budget) * is,
	} {
		if flops != 0 {
			c[cause] += math.Abs(flops) / float64(before.Budget) * after.FinalMSE
		}
	}
}

// List puts the weightiest first.
func (c Causes) List() []Cause {
	return append([]Cause{}, slices.SortedFunc(maps.Keys(c), func(a, b Cause) int { return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a, b)) })...)
}
