package metering

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/klauspost/cpuid/v2"

	"graderd/internal/contest"
	"graderd/internal/sampler"
)

// The workloads of calibration.py. The first few are timed: small operations, and then the dearest ways to move values.
// The next is arithmetic, and the rest are the client's work.
const (
	smallOperations = 0
	timedWorkloads  = 4
	arithmetic      = timedWorkloads
	workloads       = 29
)

// An allowance that is too small fails an honest entry, and one that is too large only leaves a
// forger to the sampler, so the margins are wide. The client is several times slower when
// large operations have pushed it out of the caches.
const (
	baseAllowance = 0.05 // seconds
	requestMargin = 16
	valueMargin   = 4
	// unlearntShare of a small operation's cost may go to places that no workload has.
	unlearntShare = 0.1
)

// samplesApart is the time between two samples of a workload, in small operations. So any host takes about as many.
const samplesApart = 2.5

// A Calibration is what flopscope's client costs on one host, and where that time goes.
type Calibration struct {
	contest.Calibration
	Model sampler.Model
}

// judge counts a window's samples that are unlike the client's work, and those of them that its values cannot explain.
// No host can learn every way in which the client converts values.
func (c Calibration) judge(work sampler.Work, m contest.Measurement, interval time.Duration) (unlike, disguised int64) {
	requests := unlearntShare * c.Allowance.PerRequest / requestMargin * float64(m.Requests)
	values := c.Allowance.PerValue * float64(m.Values)
	return c.Model.Unlike(work, requests/interval.Seconds()), c.Model.Unlike(work, (requests+values)/interval.Seconds())
}

// Calibrate measures one version of flopscope's client on a core of this host.
func (e *Environment) Calibrate(ctx context.Context, with contest.Software, cores []int) (c Calibration, err error) {
	const width = 16
	dir, err := os.MkdirTemp(e.workDir, "calibration-")
	if err != nil {
		return c, err
	}
	defer os.RemoveAll(dir)
	weights := filepath.Join(dir, "weights")
	if err := os.WriteFile(weights, make([]byte, 4*width*width), 0o444); err != nil {
		return c, err
	}
	worker, err := e.Start(ctx, Options{
		Cores: cores, Submission: filepath.Join(e.code(), "graderd_worker"), File: "calibration.py",
		Rules: contest.Rulebook{
			Width: width, Depth: 1, FLOPBudget: 1e12, WallLimit: 120, ResidualLimit: 120, SetupTimeout: 120,
			MemoryLimitMB: 512, ArrayMemoryLimitMB: 512, Python: with.Python, Flopscope: with.Flopscope,
		},
	})
	if err != nil {
		return c, err
	}
	defer worker.Close(ctx)
	if m, err := worker.Setup(ctx); err != nil || m.Crash != "" || m.Exception != nil {
		return c, cmp.Or(err, fmt.Errorf("the calibration's setup failed: %s %+v", m.Crash, m.Exception))
	}
	var costs [timedWorkloads]float64
	for workload := range costs {
		if costs[workload], err = worker.cost(ctx, weights, workload); err != nil {
			return c, err
		}
	}
	perRequest, perValue := costs[smallOperations], slices.Max(costs[smallOperations+1:])
	c.CPU, c.Allowance = CPUName(), contest.Rate{Base: baseAllowance, PerRequest: requestMargin * perRequest, PerValue: valueMargin * perValue}
	if !e.atHome() {
		c.Model, err = worker.learn(ctx, weights, time.Duration(samplesApart*perRequest*float64(time.Second)))
	}
	return c, err
}

func (w *Worker) learn(ctx context.Context, weights string, interval time.Duration) (sampler.Model, error) {
	model := sampler.Model{Client: sampler.NewWork(), Arithmetic: sampler.NewWork()}
	if _, _, err := w.sampler.Take(interval); err != nil {
		return model, err
	}
	w.SampleInterval = interval
	for workload := timedWorkloads; workload < workloads; workload++ {
		// One may raise in an added version of flopscope, as it then does in any entry.
		if _, err := w.Predict(ctx, weights, int64(workload)); err != nil {
			return model, err
		}
		if workload == arithmetic {
			model.Arithmetic.Learn(w.work)
		} else {
			model.Client.Learn(w.work)
		}
	}
	return model, nil
}

// cost is a workload's CPU seconds per request or value: the median of three runs.
func (w *Worker) cost(ctx context.Context, weights string, workload int) (float64, error) {
	costs := make([]float64, 3)
	for i := range costs {
		m, err := w.Predict(ctx, weights, int64(workload))
		if err != nil || len(m.Prediction) == 0 {
			return 0, cmp.Or(err, fmt.Errorf("the calibration's workload %d failed: %s %+v", workload, m.Crash, m.Exception))
		}
		units := m.Values
		if workload == smallOperations {
			units = m.Requests
		}
		if units == 0 {
			return 0, fmt.Errorf("the meter counted no traffic in the calibration's workload %d", workload)
		}
		costs[i] = m.CPU / float64(units)
	}
	slices.Sort(costs)
	return costs[1], nil
}

// CPUName is this host's.
func CPUName() string { return cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH) }

// MeasureSpeed runs the probe by itself on some cores, for about a quarter of a second.
func (e *Environment) MeasureSpeed(ctx context.Context, python string, cores []int) (speed contest.Speed, err error) {
	defer contest.Doing(&err, "measure this host's speed")
	spec := e.python("meter", contest.Software{Python: python, Flopscope: Versions()[0]}, cores, "-m", "graderd_worker.speed")
	spec.Memory = 256 << 20
	var out bytes.Buffer
	if err := e.run(ctx, spec, &out); err != nil {
		return speed, err
	}
	err = json.Unmarshal(out.Bytes(), &speed)
	return speed, err
}
