package dispatch

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"graderd/internal/doctor"
)

// suspect stops the host taking work until it has passed its canary again. A broken host
// fails quickly, and would otherwise use up the retries of the whole queue.
func (g *gradingHost) suspect() {
	g.slots.update(func() {
		g.doubts++
		g.slots.trouble = "it is checking itself after a fault"
	})
}

// watchHealth keeps the host's trouble up to date until ctx ends.
func (g *gradingHost) watchHealth(ctx context.Context) {
	cleared, logged := -1, "starting" // how many doubts the last passed canary answered
	pauses := newBackOff()
	pauses.MaxInterval = time.Minute
	for ctx.Err() == nil {
		var doubts int
		g.slots.update(func() { doubts = g.doubts })
		wait := min(poll, g.heartbeat())
		err := errors.Join(g.host.MendWorkDir(), doctor.Disk(g.Config))
		if err == nil && cleared != doubts {
			if err = doctor.Canary(ctx, g.host); err == nil {
				cleared = doubts
				pauses.Reset()
			} else {
				wait = pauses.NextBackOff()
			}
		}
		trouble := ""
		if err != nil {
			trouble = err.Error()
		}
		g.slots.update(func() {
			if g.doubts == doubts {
				g.slots.trouble = trouble
			}
		})
		if trouble != logged && ctx.Err() == nil {
			logged = trouble
			_ = g.announce(ctx) // the heartbeat would, a moment later
			if err != nil {
				g.Log.Error("this host takes no work", zap.Error(err))
			} else {
				g.Log.Info("ready", zap.Ints("cores", g.host.Cores))
			}
		}
		pause(ctx, wait)
	}
}
