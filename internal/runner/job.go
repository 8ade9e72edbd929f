package runner

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/grader"
	"graderd/internal/loop"
	"graderd/internal/scoring"
	"graderd/internal/shards"
)

// jobFor is a claim's job without its files.
func (r *Runner) jobFor(ctx context.Context, log *zap.Logger, claim shards.Job, memory *dispatch.Reservation, done *atomic.Int32) grader.Job {
	round, need := claim.Grading.Round, claim.Need
	var known int64 // what the siblings have been told
	if need.Measured {
		known = need.Bytes
	}
	return grader.Job{
		Rules: round.Rules, Cores: round.Cores, MLPs: claim.MLPs, First: claim.Span.First, Dropped: round.Dropped(), Sealed: claim.Span.Sealed,
		Progress: func(n int) { done.Store(int32(n)) },
		PriceAll: r.Warning() != "",
		// The samples that found one difference will have missed others.
		Again: func(ruling scoring.Ruling) {
			if ruling.Step != scoring.AgainPriced {
				return
			}
			log.Error("a repeated operation differed from flopscope's own; this host now prices every operation", zap.String("difference", ruling.Why))
			r.slots.update(func() { r.slots.warning = "it prices every operation, since " + ruling.Why })
		},
		Scout:  need.Bytes == dispatch.Unknown,
		Yields: func() bool { return need.KilledAfter == nil && memory.Crowded() },
		Measured: func(mlps int, m contest.Measurement) {
			r.speed.note(m.Speed)
			peak := m.PeakMemory + m.PeakArrayMemory
			if need.KilledAfter != nil && mlps <= *need.KilledAfter {
				return
			}
			learning, cancel := context.WithTimeout(ctx, loop.Farewell)
			defer cancel()
			if peak > known && shards.LearnMemory(learning, r.Store, claim.Lease, dispatch.NeedAfter(peak)) == nil { // or else the next MLP tries again
				known = dispatch.NeedAfter(peak)
			}
			r.slots.renew(func() { memory.Resize(max(dispatch.NeedAfter(peak), known)) })
		},
	}
}
