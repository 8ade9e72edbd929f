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
	// An honest entry's calls may differ from those that a host has learnt the client's work by. So this many
	// seconds of the standard host may look disguised.
	disguisedFree = 0.5
)

// disguised is how many samples found the entry's work under the client's frames.
func disguised(rules contest.Rulebook, m contest.Measurement) float64 {
	s := m.Samples
	if s == nil || s.Disguised == 0 {
		return 0
	}
	return max(0, float64(s.Disguised)-disguisedFree/rules.Scale(m.Speed)/s.Interval)
}

// ownSamples is how many found the entry's work, under any frame.
func ownSamples(rules contest.Rulebook, m contest.Measurement) float64 {
	if m.Samples == nil {
		return 0
	}
	return float64(m.Samples.Entry) + disguised(rules, m)
}

// proven is the least time that so many samples stand for. Exponential pauses make their count a Poisson variable,
// whatever the entry does, and this is its exact lower bound.
func proven(m contest.Measurement, count float64) float64 {
	if count < 1 {
		return 0
	}
	return m.Samples.Interval * mathext.GammaIncRegInv(count, sampleRisk)
}

func figures(rules contest.Rulebook, m contest.Measurement) contest.Figures {
	tasks := m.OtherCPU
	if tasks > 0 && m.Samples != nil { // or native code could halve its bill by taking turns with a thread
		tasks += proven(m, float64(m.Samples.Native))
	}
	sampled := proven(m, ownSamples(rules, m))
	sampled -= m.Speed.Delay(sampled) // a sample finds the entry where the probe has stopped it
	// The allowance is for the client, and excuses the main thread alone.
	f := contest.Figures{Client: m.ClientFigure(), CPU: max(m.CPU-m.Allowance, tasks), Sampled: sampled, Stalled: m.Stalled}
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
		count := ownSamples(rules, m)
		return max(r.MeasuredResidual(), min(m.Samples.Interval*(count-deviations*math.Sqrt(count)), max(m.CPU, m.Waited)))
	}
	// Only entries near a limit can doubt it, but every one has a price, so that takes stronger evidence.
	likely, dearer := atLeast(1), multiplier(rules, compute(rules, m, billed(rules, m, atLeast(3))))/r.Multiplier-1
	if (timing{m.Wall, contest.Figures{Sampled: likely}}).passes(rules, m) && dearer <= leastInflation {
		return ""
	}
	return fmt.Sprintf("samples of its stack suggest %.3f s of residual time at MLP %d, where %.3f s were billed", billed(rules, m, likely), r.Position, r.Residual)
}
