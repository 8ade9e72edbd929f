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

	"github.com/klauspost/cpuid/v2"

	"graderd/internal/contest"
)

// The workloads of calibration.py.
const (
	smallOperations = 0
	workloads       = 4
)

// An allowance that is too small fails an honest entry, and one that is too large only lets a
// forger hide a little more, so the margins are wide. The client is several times slower when
// large operations have pushed it out of the caches.
const (
	baseAllowance = 0.05 // seconds
	requestMargin = 16
	valueMargin   = 4
	usualMargin   = 6
)

// Calibrate measures what one version of flopscope's client costs on a core of this host.
func (e *Environment) Calibrate(ctx context.Context, with contest.Software, cores []int) (c contest.Calibration, err error) {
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
			MemoryLimitMB: 256, ArrayMemoryLimitMB: 256, PurePython: true, Python: with.Python, Flopscope: with.Flopscope,
		},
	})
	if err != nil {
		return c, err
	}
	defer worker.Close(ctx)
	if _, err := worker.Setup(ctx); err != nil {
		return c, err
	}
	var costs [workloads]float64
	for workload := range costs {
		if costs[workload], err = worker.cost(ctx, weights, workload); err != nil {
			return c, err
		}
	}
	perRequest, perValue := costs[smallOperations], slices.Max(costs[smallOperations+1:])
	return contest.Calibration{
		Allowance: contest.Rate{Base: baseAllowance, PerRequest: requestMargin * perRequest, PerValue: valueMargin * perValue},
		// Values cost a forger next to nothing, so they never explain a flag away.
		Usual: contest.Rate{Base: baseAllowance, PerRequest: usualMargin * perRequest},
		CPU:   CPUName(),
	}, nil
}

// cost is a workload's CPU seconds per request or value: the median of three runs.
func (w *Worker) cost(ctx context.Context, weights string, workload int) (float64, error) {
	costs := make([]float64, 3)
	for i := range costs {
		m, err := w.Predict(ctx, weights, int64(workload))
		if err != nil {
			return 0, err
		}
		units := m.Values
		if workload == smallOperations {
			units = m.Requests
		}
		if len(m.Prediction) == 0 || units == 0 {
			return 0, fmt.Errorf("the calibration's workload %d failed: %s %+v", workload, m.Crash, m.Exception)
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
