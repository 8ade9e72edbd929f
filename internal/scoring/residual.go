package scoring

// Residual time is measured in three ways. The client's figure is the official one, but the entry can overwrite it.
// The other two are lower bounds taken from outside, with such margins that they stay below an honest client's.

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"graderd/internal/contest"
)

const (
	// sampleRisk is the chance that the sampled figure is above the time that the entry's code really took.
	sampleRisk = 1e-5
	// suspiciousCPU is the unexplained CPU time, in seconds, above which an MLP is flagged.
	suspiciousCPU = 0.25
	// An honest entry is now and then caught between two frames, more often the longer it runs.
	suspiciousGap   = 0.05 // seconds
	suspiciousShare = 0.02
)

func figures(m contest.Measurement) contest.Figures {
	// The allowance is for the client, and excuses the main thread alone.
	f := contest.Figures{Client: m.ClientFigure(), CPU: max(m.CPU-m.Allowance, m.OtherCPU), Stalled: m.Stalled}
	if s := m.Samples; s != nil && s.Entry > 0 {
		// Exponential pauses make the count a Poisson variable, whatever the entry does. This is its exact lower bound.
		f.Sampled = s.Interval * mathext.GammaIncRegInv(float64(s.Entry), sampleRisk)
	}
	switch f.Largest() {
	case f.Client:
		f.Decided = contest.ByClient
	case f.CPU:
		f.Decided = contest.ByCPU
	case f.Sampled:
		f.Decided = contest.BySamples
	default:
		f.Decided = contest.ByStall
	}
	return f
}

// needsCloserLook says why an MLP that passed may have had more residual time than its few samples prove, if that would matter.
// It asks for far less certainty than the sampled figure does, as all that follows is another run.
func needsCloserLook(rules contest.Rulebook, r contest.Result) string {
	m := r.Measurement
	if r.Reason != contest.OK || m.Samples == nil {
		return ""
	}
	// Its code cannot have taken longer than it ran or kept the meter waiting, which clears most entries with few operations.
	atLeast := func(deviations float64) float64 {
		count := float64(m.Samples.Entry)
		return max(r.MeasuredResidual(), min(m.Samples.Interval*(count-deviations*math.Sqrt(count)), max(m.CPU, m.Waited)))
	}
	// Only entries near a limit can doubt it, but every one has a price, so that takes stronger evidence.
	likely, dearer := atLeast(1), multiplier(rules, compute(rules, m, billed(rules, m, atLeast(3))))/r.Multiplier-1
	if (timing{m.Wall, contest.Figures{Sampled: likely}}).passes(rules, m) && dearer <= leastInflation {
		return ""
	}
	return fmt.Sprintf("samples of its stack suggest %.3f s of residual time at MLP %d, where %.3f s were billed", billed(rules, m, likely), r.Position, r.Residual)
}

// suspicion says why an admin should look at how an MLP's residual time came about, if there is a reason.
func suspicion(m contest.Measurement, f contest.Figures) string {
	var s contest.Samples
	if m.Samples != nil {
		s = *m.Samples
	}
	switch unread := float64(s.Unreadable) * s.Interval; {
	case len(m.Prediction) == 0: // only a window that ran its course has the client's figure to compare with
		return ""
	case f.Sampled > f.Client+suspiciousGap:
		return fmt.Sprintf("reported %.3f s of residual time, but samples of its stack show at least %.3f s in its own code", f.Client, f.Sampled)
	case unread > suspiciousGap+suspiciousShare*m.CPU:
		return fmt.Sprintf("its stack could not be read for %.2f s", unread)
	case s.Missed-m.Stolen > suspiciousGap+suspiciousShare*m.Wall:
		return fmt.Sprintf("the sampler was kept from its stack for %.2f s", s.Missed)
	case m.CPU-m.ClientResidual-m.UsualCPU > suspiciousCPU:
		return fmt.Sprintf("used %.2f s of CPU time; its reported residual time and its %d operations explain %.2f s, and it moved %d values to or from Python",
			m.CPU, m.Requests, m.ClientResidual+m.UsualCPU, m.Values)
	}
	return ""
}
