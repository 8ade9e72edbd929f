package scoring

// A flag asks an admin to look at how residual time came about. It changes no score, so it needs less proof than a bill.

import (
	"fmt"

	"gonum.org/v1/gonum/stat/distuv"

	"graderd/internal/contest"
)

const (
	// An honest entry is now and then caught between two frames, more often the longer it runs.
	suspiciousGap   = 0.05 // seconds
	suspiciousShare = 0.02
	// suspiciousUnlike is in seconds of the standard host.
	suspiciousUnlike = 0.35

	// runGap is how many seconds of each MLP an honest entry's code may take unreported, as when the client calls it back.
	runGap = 0.015
	// A run whose samples are so unlikely for the times that it reported gets a closer look, or a flag.
	unlikelyRun, suspiciousRun = 0.02, 1e-4
)

// suspicion gives the reason to flag an MLP, if there is one.
func suspicion(rules contest.Rulebook, m contest.Measurement, f contest.Figures) string {
	s := m.Samples
	if s == nil || len(m.Prediction) == 0 { // only a window that ran its course has the client's figure to compare with
		return ""
	}
	unlike, unread := float64(s.Unlike)*s.Interval, float64(s.Unreadable)*s.Interval
	switch {
	// Arithmetic on flopscope's scalars is unlike the client's work too, but an honest entry reports that time.
	case unlike*rules.Scale(m.Speed) > suspiciousUnlike && unlike+float64(s.Entry)*s.Interval > f.Client+suspiciousGap:
		return fmt.Sprintf("about %.2f s of work inside flopscope's client were not like its own; a rare way to move many values could explain %.2f s, "+
			"so look for a patch or a hook in the source", unlike, unlike-float64(s.Disguised)*s.Interval)
	case f.Sampled > f.Client+suspiciousGap:
		return fmt.Sprintf("reported %.3f s of residual time, but samples of its stack show at least %.3f s in its own code", f.Client, f.Sampled)
	case unread > suspiciousGap+suspiciousShare*m.CPU:
		return fmt.Sprintf("its stack could not be read for %.2f s", unread)
	}
	return ""
}

// understated compares a whole run's samples with what it reported, as an excess that is within chance on one MLP is plain on ten.
// It returns the chance that an honest entry has so many samples in its own code.
func understated(results []contest.Result) (chance float64, text string) {
	var all contest.Samples
	var mlps, reported float64
	for _, r := range results {
		if s := r.Measurement.Samples; s != nil && r.Reason == contest.OK {
			all.Taken, all.Entry, all.Span = all.Taken+s.Taken, all.Entry+s.Entry, all.Span+s.Span
			mlps, reported = mlps+1, reported+r.Measurement.ClientResidual
		}
	}
	explained := reported + mlps*runGap
	if all.Entry == 0 || explained >= all.Span {
		return 1, ""
	}
	// Given their number, the samples lie anywhere in the span with equal chance.
	chance = distuv.Binomial{N: float64(all.Taken), P: explained / all.Span}.Survival(float64(all.Entry - 1))
	sampled := all.Span * float64(all.Entry) / float64(all.Taken)
	return chance, fmt.Sprintf("reported %.3f s of residual time for each MLP of this shard on average, but samples of its stack show about %.3f s in its own code (too little to prove on any one MLP)",
		reported/mlps, sampled/mlps)
}
