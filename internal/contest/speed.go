package contest

import (
	"cmp"
	"math"
)

// MaxSpeedRatio is how many times as slow or as fast as a round's standard host another may be, and still grade in it.
// CPUs that differ more than that differ too unevenly for one figure.
const MaxSpeedRatio = 3

// A Speed is how fast a worker's core ran the probe during one window. It is zero where that was not measured.
type Speed struct {
	Index   float64 `json:"index"`         // while the estimator had work to do
	Overall float64 `json:"overall_index"` // while either it or the meter had
	Varied  float64 `json:"varied_ratio"`  // the index at varied code, over that at a loop
	GFLOPS  float64 `json:"gflops"`        // at matrix products, before the entry was imported
	// Cost is the seconds that the probes took, and HeldUp the part of it that interrupted the estimator.
	Cost    float64 `json:"cost_s"`
	HeldUp  float64 `json:"held_up_s"`
	Density float64 `json:"density,omitempty"` // about the seconds of probes for each second between them
	Dense   bool    `json:"dense,omitempty"`   // there were more probes than usual
	// Watching is the share of the wall time that went to samples and probes, if there were more than usual.
	Watching float64 `json:"watching,omitempty"`
}

// Delay is what the probes added to so many seconds of the entry's own work.
func (s Speed) Delay(work float64) float64 { return min(s.HeldUp, s.Density*work) }

// Scale is how many seconds of the standard host one second of the estimator's work was worth.
func (r Rulebook) Scale(s Speed) float64 {
	if r.ReferenceSpeed == 0 || s.Index == 0 {
		return 1
	}
	return s.Index / r.ReferenceSpeed
}

// VariedScale is the same for the short pieces of code between two operations.
func (r Rulebook) VariedScale(s Speed) float64 {
	if r.ReferenceSpeed == 0 || r.ReferenceVaried == 0 || s.Varied == 0 {
		return r.Scale(s)
	}
	return r.Scale(s) * s.Varied / r.ReferenceVaried
}

// Stretch is how many times as long as on the standard host a window may last. A faster host shortens no limit.
func (r Rulebook) Stretch(s Speed) float64 { return min(MaxSpeedRatio, r.Lag(s)) / (1 - s.Watching) }

// Lag is how many times as slow as the standard host one was, at whatever it was slowest, and at least 1.
func (r Rulebook) Lag(s Speed) float64 {
	behind := func(reference, speed float64) float64 { return reference / cmp.Or(speed, math.Inf(1)) } // one that was not measured is not
	return max(1, behind(r.ReferenceSpeed, s.Index), behind(r.ReferenceSpeed, s.Overall), behind(r.ReferenceGFLOPS, s.GFLOPS))
}

// SpeedFits reports whether a host is near enough to a standard one. Either index may be unknown.
func SpeedFits(index, reference float64) bool {
	return index == 0 || reference == 0 || max(index/reference, reference/index) <= MaxSpeedRatio
}

// OrStandardOf takes from other rules what these do not say of the standard host.
func (r Rulebook) OrStandardOf(others Rulebook) Rulebook {
	r.ReferenceSpeed = cmp.Or(r.ReferenceSpeed, others.ReferenceSpeed)
	r.ReferenceVaried = cmp.Or(r.ReferenceVaried, others.ReferenceVaried)
	r.ReferenceGFLOPS = cmp.Or(r.ReferenceGFLOPS, others.ReferenceGFLOPS)
	return r
}

// A Machine is the kind of host that ran an MLP, and its speed then.
type Machine struct {
	CPU   string  `json:"cpu"`
	Speed float64 `json:"speed_index" doc:"how fast it ran a fixed piece of Python; twice the index is twice as fast"`
}
