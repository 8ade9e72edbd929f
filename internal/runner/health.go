package runner

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/doctor"
	"graderd/internal/loop"
)

// suspect stops the host taking work until it has passed its canary again. A broken host
// fails quickly, and would otherwise use up the retries of the whole queue.
func (r *Runner) suspect() {
	r.slots.update(func() {
		r.doubts++
		r.slots.trouble = contest.SelfCheck
	})
}

// watchHealth keeps the host's trouble up to date until ctx ends.
func (r *Runner) watchHealth(ctx context.Context) {
	cleared, logged := -1, "starting" // how many doubts the last passed canary answered
	pauses := loop.NewBackOff()
	pauses.MaxInterval = time.Minute
	for ctx.Err() == nil {
		var doubts int
		r.slots.update(func() { doubts = r.doubts })
		wait := min(loop.Poll, r.Config.Grading.Heartbeat())
		err := errors.Join(r.host.RestoreWorkDir(), doctor.Disk(r.Config))
		if err == nil && cleared != doubts {
			err = r.Store.ProbeBucket(ctx)
		}
		if err == nil && cleared != doubts {
			if err = doctor.Canary(ctx, r.host); err == nil {
				cleared = doubts
				pauses.Reset()
			} else {
				wait = pauses.NextBackOff()
			}
		}
		if err == nil {
			err = r.keepSpeed(ctx)
		}
		trouble := ""
		if err != nil {
			trouble = err.Error()
		}
		r.slots.update(func() {
			if r.doubts == doubts {
				r.slots.trouble = trouble
			}
		})
		if trouble != logged && ctx.Err() == nil {
			logged = trouble
			_ = r.Announce(ctx) // the heartbeat would, a moment later
			if err != nil {
				r.Log.Error("this host takes no work", zap.Error(err))
			} else {
				r.Log.Info("ready", zap.Ints("cores", r.host.Cores))
			}
		}
		loop.Pause(ctx, wait)
	}
}
