package scoring

// Other work on a host can make an honest entry late. The kernel tells how much CPU time was stolen,
// so each time limit is judged twice: as measured, and with that time taken out. Only the first
// verdict is ever scored. The second decides whether the shard runs again.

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
	// An estimator that runs for less than leastAwake of the time it has is asleep.
	leastAwake = 0.1
)

// A Disturbance says how stolen CPU time spoilt a measurement. Its Text is empty if it did not.
type Disturbance struct {
	Text string
	// Failed is true if it caused a failure, and false if it only raised a price or may have caused one.
	Failed bool
}

// Disturbed judges an MLP again with the stolen time taken out, and reports what that would change.
//
// Theft that lasts falls on residual time as on the rest of the estimator's turns, and a failure that this
// explains is ours. A burst may fall on residual time alone: that is worth another run, but proves nothing.
func Disturbed(rules contest.Rulebook, r contest.Result) Disturbance {
	m := r.Measurement
	stopped := r.Reason == contest.TimeExhausted || m.Stalled > 0
	nearMiss := overBilled(r) && nearLimit(rules, r, false) != ""
	if stopped && tooSlow(rules, m) || nearMiss && rules.Scale(m.Speed)*contest.MaxSpeedRatio < 1 {
		return slowness(rules, m, r.Reason)
	}
	lasting := timing{m.Wall, r.Figures} // CPU time is not affected
	burst := lasting
	stolen, turns := lastingTheft(m)
	if noticeable(stolen, m.Wall) {
		lasting.wall -= stolen
	}
	if noticeable(turns, m.Waited) {
		kept := max(0, 1-min(turns/m.Waited, 2*stolen/m.Wall))
		lasting.Client *= kept
		lasting.Sampled *= kept
		lasting.Stalled *= kept
	}
	if m.Stolen >= leastStolen {
		burst.wall -= m.Stolen
	}
	if m.StolenTurns >= leastStolen {
		burst.Client -= m.StolenTurns
		burst.Sampled -= m.StolenTurns
		burst.Stalled -= m.StolenTurns
	}

	switch r.Reason {
	case contest.TimeExhausted, contest.ResidualExhausted, contest.CombinedBudgetExhausted:
		if lasting.passes(rules, m) {
			return Disturbance{fmt.Sprintf("%.3f s of "+contest.StolenTime+" explain %s at MLP %d", m.Stolen, r.Reason, r.Position), true}
		}
		if burst.passes(rules, m) {
			return Disturbance{Text: fmt.Sprintf("%.3f s of "+contest.StolenTime+" may explain %s at MLP %d", m.Stolen, r.Reason, r.Position)}
		}
	case contest.OK:
		if rise := r.Multiplier/multiplier(rules, compute(rules, m, lasting.residual(rules, m))) - 1; rise > leastInflation {
			return Disturbance{Text: fmt.Sprintf("%.3f s of "+contest.StolenTime+" raised the multiplier of MLP %d by %.0f%%", m.StolenTurns, r.Position, 100*rise)}
		}
	default:
	}
	return Disturbance{}
}

// lastingTheft leaves out the turns of an estimator that slept through them. A busy hypervisor makes the sampler
// wait at each waking, and the kernel counts that as stolen, but it makes no sleep longer.
func lastingTheft(m contest.Measurement) (all, turns float64) {
	if m.Samples != nil && m.CPU < leastAwake*(m.Waited-m.StolenTurns) {
		return m.Stolen - m.StolenTurns, 0
	}
	return m.Stolen, m.StolenTurns
}

// SetupDisturbed reports whether the host explains a setup's lateness.
func SetupDisturbed(rules contest.Rulebook, m contest.Measurement) Disturbance {
	undisturbed := m
	undisturbed.Wall -= m.Stolen
	switch {
	case !setupLate(rules, m):
	case tooSlow(rules, m):
		return slowness(rules, m, contest.SetupTimeout)
	case noticeable(m.Stolen, m.Wall) && !setupLate(rules, undisturbed):
		return Disturbance{fmt.Sprintf("%.3f s of "+contest.StolenTime+" explain %s", m.Stolen, contest.SetupTimeout), true}
	}
	return Disturbance{}
}

func noticeable(stolen, of float64) bool {
	return stolen >= leastStolen && stolen >= leastStolenShare*of
}
