package scoring

import (
	"fmt"
	"slices"

	"graderd/internal/contest"
)

// newDoubt describes a failure in a run that may have been the host's doing, and that none of the earlier runs had
// at the same place. Such a failure is worth another run. It is empty if there is none.
func newDoubt(run contest.Run, earlier []contest.Run) string {
	if f := run.Failure; f != nil && f.Flag != "" {
		if !slices.ContainsFunc(earlier, func(e contest.Run) bool { return e.Failure != nil && e.Failure.Flag != "" }) {
			return fmt.Sprintf("%s, which may not be the entry's doing: %s", f.Reason, f.Flag)
		}
	}
	// Runs that we added must not multiply the chances to lose a whole submission.
	if f := run.Failure; f != nil && f.Reason == contest.SetupTimeout && slices.ContainsFunc(earlier, func(e contest.Run) bool { return len(e.Results) > 0 }) {
		return fmt.Sprintf("%s, though it was in time before", f.Reason)
	}
	if run.Failure != nil {
		return "" // it stands whatever became of the MLPs before it
	}
	for i, r := range run.Results {
		if doubtful(r) && !slices.ContainsFunc(earlier, func(e contest.Run) bool { return i < len(e.Results) && doubtful(e.Results[i]) }) {
			return fmt.Sprintf("%s at MLP %d, which may not be the entry's doing: %s", r.Reason, r.Position, r.Measurement.Doubt)
		}
	}
	return ""
}

// doubtful holds if the host may have cost an MLP its pass, or raised the price of its residual time.
func doubtful(r contest.Result) bool {
	priced := r.Compute > float64(r.Measurement.FLOPs) && r.Multiplier > multiplierFloor
	return r.Measurement.Doubt != "" && (r.Reason != contest.OK || priced)
}
