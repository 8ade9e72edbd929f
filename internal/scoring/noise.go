package scoring

import (
	"fmt"

	"graderd/internal/contest"
)

// Stolen time below either figure is within the counters' error, or an everyday share of a host.
const (
	leastStolen      = 0.02 // seconds
	leastStolenShare = 0.05
	// leastInflation is the rise of a multiplier that is worth another run.
	leastInflation = 0.02
)

// A Disturbance says how stolen CPU time spoilt a measurement. Its Text is empty if it did not.
type Disturbance struct {
	Text string
	// Failed is true if it caused a failure, and false if it only raised a price.
	Failed bool
}

// Disturbed judges an MLP again with the stolen time taken out, and reports what that would change.
func Disturbed(rules contest.Rulebook, r contest.Result) Disturbance {
	m, quiet := r.Measurement, r.Measurement
	if noticeable(m.Stolen, m.Wall) {
		quiet.Wall -= m.Stolen
	}
	if noticeable(m.StolenTurns, m.Waited) {
		// Theft falls on residual time as on the rest of the estimator's turns. CPU time is not affected.
		kept := max(0, 1-m.StolenTurns/m.Waited)
		quiet.ClientResidual *= kept
		quiet.Stalled *= kept
	}
	quietResidual := residual(quiet)
	quietCompute := compute(rules, quiet, quietResidual)
	inTime := quiet.Wall <= rules.WallLimit && quietResidual <= float64(rules.ResidualLimit) && quietCompute <= float64(rules.FLOPBudget)

	switch r.Reason {
	case contest.TimeExhausted, contest.ResidualExhausted, contest.CombinedBudgetExhausted:
		if inTime {
			return Disturbance{fmt.Sprintf("%.3f s of stolen CPU time explain %s at MLP %d", m.Stolen, r.Reason, r.Position), true}
		}
	case contest.OK:
		if rise := r.Multiplier/multiplier(rules, quietCompute) - 1; rise > leastInflation {
			return Disturbance{Text: fmt.Sprintf("%.3f s of stolen CPU time raised the multiplier of MLP %d by %.0f%%", m.StolenTurns, r.Position, 100*rise)}
		}
	default:
	}
	return Disturbance{}
}

// SetupDisturbed reports whether stolen time explains a setup's lateness.
func SetupDisturbed(rules contest.Rulebook, m contest.Measurement) Disturbance {
	if m.Wall > rules.SetupTimeout && noticeable(m.Stolen, m.Wall) && m.Wall-m.Stolen <= rules.SetupTimeout {
		return Disturbance{fmt.Sprintf("%.3f s of stolen CPU time explain %s", m.Stolen, contest.SetupTimeout), true}
	}
	return Disturbance{}
}

func noticeable(stolen, of float64) bool {
	return stolen >= leastStolen && stolen >= leastStolenShare*of
}
