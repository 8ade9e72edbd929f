package scoring

// The host's speed is known only so well, so a verdict near a limit may be chance. Such a shard runs again with more probes.
// Such a dense run has no more samples than usual, as those slow an entry by more than can be taken off its time.
// What is still in doubt then is decided by the best of three runs.

import (
	"cmp"
	"fmt"
	"math"

	"graderd/internal/contest"
)

// The error of a speed, in a dense run, is leastError plus a share of the conversion: unlike work slows unequally.
// With the usual few probes it is twice that.
const leastError, errorShare = 0.02, 0.15

// overBilled reports whether residual time failed an MLP.
func overBilled(r contest.Result) bool {
	return r.Reason == contest.ResidualExhausted || r.Reason == contest.CombinedBudgetExhausted
}

// timed reports whether an MLP's verdict rests on its residual time.
func timed(r contest.Result) bool { return r.Reason == contest.OK || overBilled(r) }

// nearLimit says why an MLP might get the other verdict if the host's speed were known better, or is empty.
// The figures from outside are far enough below the truth to need no such care.
func nearLimit(rules contest.Rulebook, r contest.Result, densely bool) string {
	if !timed(r) || r.Figures.Decided != contest.ByClient {
		return ""
	}
	off := leastError + errorShare*math.Abs(math.Log(rules.Scale(r.Measurement.Speed)))
	if !densely {
		off *= 2
	}
	passesAt := func(factor float64) bool {
		m := r.Measurement
		m.Speed.Index *= factor
		return affordable(rules, m, timing{m.Wall, r.Figures}.residual(rules, m))
	}
	if passesAt(math.Exp(-off)) == passesAt(math.Exp(off)) {
		return ""
	}
	return fmt.Sprintf("MLP %d, with %.3f s of residual time, is too near a limit for one run to decide", r.Position, r.Residual)
}

// votes counts the earlier dense runs that gave the MLP at an index the same verdict on its time, and lists those that gave the other.
func (p Past) votes(index int, r contest.Result) (same int, others []contest.Result) {
	for _, run := range p.Undecided {
		switch earlier := run.Results[index]; {
		case !timed(earlier):
		case overBilled(earlier) == overBilled(r):
			same++
		default:
			others = append(others, earlier)
		}
	}
	return same, others
}

// contested says why an MLP of a dense run needs a vote. Once one has begun, only a result that is far from the limit stays out of it.
func (p Past) contested(rules contest.Rulebook, r contest.Result) string {
	return nearLimit(rules, r, len(p.Undecided) == 0)
}

// undecided describes an MLP of a whole run that is near a limit, and has no verdict that two runs agree on.
// It is empty if there is none, or if the runs are used up.
func (p Past) undecided(rules contest.Rulebook, run contest.Run) string {
	if run.Failure != nil || len(p.Undecided) >= MaxRuns-1 {
		return ""
	}
	for i, r := range run.Results {
		if same, _ := p.votes(i, r); same == 0 {
			if why := p.contested(rules, r); why != "" {
				return why
			}
		}
	}
	return ""
}

// Outvote changes the run that stands. An MLP near a limit that two earlier runs judged otherwise gets the later one's result.
func (p Past) Outvote(rules contest.Rulebook, run contest.Run) {
	for i, r := range run.Results {
		if _, others := p.votes(i, r); len(others) == MaxRuns-1 && p.contested(rules, r) != "" {
			kept := others[len(others)-1]
			kept.Setup, kept.Flag = r.Setup, cmp.Or(kept.Flag, r.Flag)
			run.Results[i] = kept
		}
	}
}
