package grader

import (
	"context"

	"graderd/internal/contest"
)

// A Host has room for workers. Package host runs them in containers, and this package's tests script them.
type Host interface {
	// Capacity is the cores and the bytes of memory that all workers share.
	Capacity() (cores int, memory int64)
	// Reserve waits for so many cores, which may be more than the job's workers use.
	Reserve(ctx context.Context, job Job, cores int) (Slot, error)
}

// A Slot starts one job's workers, one after another.
type Slot interface {
	Start(ctx context.Context, mode Mode) (Worker, error)
	// Conditions are stored with what the workers measure.
	Conditions() (image string, calibration contest.Calibration)
	Release()
}

// A Mode is how one worker differs from the usual.
type Mode struct {
	Closely, Densely bool // more samples, and more probes: it measures residual time better, and runs a little slower
	PriceAll, Scout  bool // as in a Job
}

// A Worker runs an entry and measures it. Whatever the entry does is in the Measurement; an error is the host's.
type Worker interface {
	Setup(ctx context.Context) (contest.Measurement, error)
	Predict(ctx context.Context, mlp contest.MLP) (contest.Measurement, error)
	// Ended reports whether the worker must be replaced before the next MLP.
	Ended() bool
	Close(ctx context.Context)
}
