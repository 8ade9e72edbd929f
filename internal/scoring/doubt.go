package scoring

import (
	"fmt"
	"slices"

	"graderd/internal/contest"
)

// newDoubt describes a failure in a run that may have been the host's doing, and that none of the earlier runs had
// at the same place. Such a failure is worth another run. It is empty if there is none.
func newDoubt(rules contest.Rulebook, run contest.Run, earlier []contest.Run) string {
	if f := run.Failure; f != nil && f.Flag != "" {
		if !slices.ContainsFunc(earlier, func(e contest.Run) bool { return e.Failure != nil && e.Failure.Flag != "" }) {
			return fmt.Sprintf("%s, which may not be the entry's doing: %s", f.Reason, f.Flag)
		}
	}
	if run.Failure != nil {
		return "" // it stands whatever became of the MLPs before it
	}
	for i, r := range run.Results {
		why := doubt(rules, r)
		if why != "" && !slices.ContainsFunc(earlier, func(e contest.Run) bool { return i < len(e.Results) && doubt(rules, e.Results[i]) != "" }) {
			return fmt.Sprintf("%s at MLP %d, which may not be the entry's doing: %s", r.Reason, r.Position, why)
		}
	}
	return ""
}

// nearMiss is the share of the residual limit by which an MLP can be over it through the probe's error alone.
const nearMiss = 0.05

// doubt says why another run may end better, or is empty.
func doubt(rules contest.Rulebook, r contest.Result) string {
	switch {
	case doubtful(r):
		return r.Measurement.Doubt
	case r.Reason == contest.ResidualExhausted && rules.ReferenceSpeed != 0 && r.Residual <= (1+nearMiss)*float64(rules.ResidualLimit):
		return "it missed the limit by less than the host's speed is known to"
	}
	return ""
}

// doubtful holds if the host may have cost an MLP its pass, or raised the price of its residual time.
func doubtful(r contest.Result) bool {
	priced := r.Compute > float64(r.Measurement.FLOPs) && r.Multiplier > multiplierFloor
	return r.Measurement.Doubt != "" && (r.Reason != contest.OK || priced)
}
