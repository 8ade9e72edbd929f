// Package metering runs an estimator against flopscope in two containers, and measures it. It never scores.
//
// Whatever the estimator does is reported in a Measurement. An error means that the host failed.
package metering

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
	"graderd/internal/sampler"
	"graderd/sandbox"
)

const (
	startTimeout  = 2 * time.Minute
	startTries    = 3
	teardownLimit = 1.0 // seconds
	// stallGrace is how many seconds longer than any passing MLP could an estimator may keep the meter waiting.
	stallGrace = 5.0
	unlimited  = 1 << 62 // FLOPs
)

// ErrHostMemory means that the kernel killed a container that was within its own limit.
var ErrHostMemory = contest.ErrHostMemory

// Options say what a Worker runs, and where.
type Options struct {
	Rules       contest.Rulebook
	Calibration Calibration
	Cores       []int
	Submission  string // a folder that any user can read
	File, Class string // Class may be empty
	// SampleInterval is the mean time between two samples of the estimator's stack. Zero gives the usual one.
	// A change holds from the end of the next window.
	SampleInterval time.Duration
	// Closely takes several times as many samples of each MLP, and Densely as many probes. Either is surer, and costs more.
	Closely, Densely bool
	// PriceOnce lets the meter run repeated operations at a remembered price. It is only for a version that passes ProveRepeats.
	PriceOnce bool
	// A Scout is killed before other workers if memory runs out during its setup or its first MLP.
	Scout bool
}

// A Worker is a meter and an estimator. It serves one shard, from one goroutine.
type Worker struct {
	Options
	env                 *Environment
	linkDir, weightsDir string

	meter, estimator program
	pipe             *pipe
	sampler          *sampler.Sampler
	output, meterLog *capture

	last  reading      // at the end of the previous window
	work  sampler.Work // the client's, in that window
	ended bool
}

// Start returns once both containers are ready. None of the participant's code has run yet.
func (e *Environment) Start(ctx context.Context, options Options) (*Worker, error) {
	return retryStart(ctx, func() (*Worker, error) {
		w := &Worker{Options: options, env: e, output: newCapture(), meterLog: newCapture()}
		if err := w.start(ctx); err != nil {
			w.ended = true
			w.Close(ctx)
			return nil, err
		}
		return w, nil
	})
}

// retryStart covers a container that dies before its program begins, as one may on a starved core:
// runc's own start-up runs under the limit of one task, and cannot add a thread.
func retryStart[T any](ctx context.Context, start func() (T, error)) (started T, err error) {
	for range startTries {
		if started, err = start(); err == nil || ctx.Err() != nil || errors.Is(err, ErrHostMemory) {
			break
		}
	}
	return started, err
}

func (w *Worker) start(ctx context.Context) (err error) {
	if w.linkDir, err = w.env.ownFolder(w.env.runDir, meterUID(w.Cores)); err != nil {
		return err
	}
	if w.weightsDir, err = w.env.ownFolder(w.env.workDir, 0); err != nil {
		return err
	}
	if w.pipe, err = newPipe(w.Rules.Width * w.Rules.Depth); err != nil {
		return err
	}
	var starts errgroup.Group
	starts.Go(func() (err error) { w.meter, err = w.env.launch(ctx, w.meterSpec()); return err })
	starts.Go(func() (err error) { w.estimator, err = w.env.launch(ctx, w.estimatorSpec()); return err })
	if err := starts.Wait(); err != nil {
		return err
	}
	select {
	case first, ready := <-w.pipe.reports:
		if ready {
			if err = w.startSampler(first.Record); err == nil {
				w.last, err = w.read()
			}
			return err
		}
	case <-w.meter.Exited():
	case <-w.estimator.Exited():
	case <-time.After(startTimeout):
	case <-ctx.Done():
		return ctx.Err()
	}
	if now, err := w.read(); err == nil && now.killedForHost(reading{}) {
		return ErrHostMemory
	}
	return fmt.Errorf("the worker did not start; the meter said %q and the harness %q", w.meterLog.take(), w.output.take())
}

func (e *Environment) ownFolder(parent string, uid uint32) (_ string, err error) {
	defer contest.Doing(&err, "make a worker's folder")
	dir, err := os.MkdirTemp(parent, "worker-")
	if err != nil || e.atHome() {
		return dir, err
	}
	return dir, errors.Join(os.Chmod(dir, 0o755), os.Chown(dir, int(uid), 0))
}

// Setup imports the submission and calls its setup(). Its FLOPs are not limited.
func (w *Worker) Setup(ctx context.Context) (contest.Measurement, error) {
	m, err := w.measure(ctx, w.Rules.SetupTimeout, command{Budget: unlimited, Task: map[string]any{
		"call": "setup", "file": path.Join(submissionDir, w.File), "class": w.Class,
		"context": map[string]any{
			"width": w.Rules.Width, "depth": w.Rules.Depth, "flop_budget": w.Rules.FLOPBudget, "api_version": "1.0",
			"scratch_dir": sandbox.ScratchDir, "submission_dir": path.Dir(path.Join(submissionDir, w.File)), "seed": 0,
		},
	}})
	m.Samples = nil // setup has no residual time
	return m, err
}

// Predict runs one MLP. The meter can see its weights during this call only.
func (w *Worker) Predict(ctx context.Context, weights string, seed int64) (contest.Measurement, error) {
	if !w.env.atHome() {
		if err := preload(ctx, weights); err != nil {
			return contest.Measurement{}, err
		}
	}
	link := filepath.Join(w.weightsDir, "current")
	if err := os.Link(weights, link); err != nil {
		return contest.Measurement{}, err
	}
	defer os.Remove(link)
	defer w.endScouting()
	return w.measure(ctx, w.Rules.WallLimit, command{
		Budget: w.Rules.FLOPBudget, Weights: path.Join(weightsDir, "current"),
		Allowance: w.Calibration.Allowance, Patience: w.patience(), Densely: w.Densely,
		Task: map[string]any{
			"call": "predict", "width": w.Rules.Width, "depth": w.Rules.Depth, "budget": w.Rules.FLOPBudget, "seed": seed,
		},
	})
}

// patience is a wait that fails an MLP on any host that may grade it.
func (w *Worker) patience() float64 {
	longest := w.Rules.LongestResidual()
	if w.Rules.ReferenceSpeed == 0 {
		return longest + stallGrace
	}
	return max(longest+stallGrace, longest*contest.MaxSpeedRatio)
}

func (w *Worker) endScouting() {
	if w.Scout && !w.ended {
		w.meter.Protect()
		w.estimator.Protect()
	}
	w.Scout = false
}

// Ended reports whether the last window cost the worker its life, so that it must be replaced.
func (w *Worker) Ended() bool { return w.ended }

// Close gives teardown() a moment, on which no score depends, and removes the containers.
func (w *Worker) Close(ctx context.Context) {
	if !w.ended {
		_, _ = w.measure(ctx, teardownLimit, command{Budget: unlimited, Task: map[string]any{"call": "teardown"}})
	}
	if w.sampler != nil {
		w.sampler.Close()
	}
	containers := []program{w.estimator, w.meter}
	for _, container := range containers {
		if container != nil {
			container.Kill()
		}
	}
	for _, container := range containers {
		if container != nil {
			// The cores and memory pass to the next worker only when these are free.
			within(time.Minute, container.Exited())
			container.Remove()
		}
	}
	if w.pipe != nil {
		w.pipe.close()
	}
	_ = errors.Join(os.RemoveAll(w.linkDir), os.RemoveAll(w.weightsDir)) // or else they go with the owner's folders
}

// within reports whether done is closed in time.
func within(patience time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}
