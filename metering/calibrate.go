package metering

import (
	"cmp"
	"context"
	"fmt"
	"math"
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
	plainPython     = 4
	pythonSteps     = 500_000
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
func (e *Environment) Calibrate(ctx context.Context, flopscope string, cores []int) (c contest.Calibration, err error) {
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
			MemoryLimitMB: 256, ArrayMemoryLimitMB: 256, PurePython: true, Flopscope: flopscope,
		},
	})
	if err != nil {
		return c, err
	}
	defer worker.Close(ctx)
	if _, err := worker.Setup(ctx); err != nil {
		return c, err
	}
	var costs [plainPython + 1]float64
	for workload := range costs {
		if costs[workload], err = worker.cost(ctx, weights, workload); err != nil {
			return c, err
		}
	}
	perRequest, perValue := costs[smallOperations], slices.Max(costs[smallOperations+1:plainPython])
	return contest.Calibration{
		Allowance: contest.Rate{Base: baseAllowance, PerRequest: requestMargin * perRequest, PerValue: valueMargin * perValue},
		// Values cost a forger next to nothing, so they never explain a flag away.
		Usual:   contest.Rate{Base: baseAllowance, PerRequest: usualMargin * perRequest},
		Machine: contest.Machine{CPU: cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH), Speed: math.Round(1e-5/costs[plainPython]) / 10},
	}, nil
}

// cost is a workload's CPU seconds per request, value or step: the median of three runs.
func (w *Worker) cost(ctx context.Context, weights string, workload int) (float64, error) {
	costs := make([]float64, 3)
	for i := range costs {
		m, err := w.Predict(ctx, weights, int64(workload))
		if err != nil {
			return 0, err
		}
		units := m.Values
		switch workload {
		case smallOperations:
			units = m.Requests
		case plainPython:
			units = pythonSteps
		}
		if len(m.Prediction) == 0 || units == 0 {
			return 0, fmt.Errorf("the calibration's workload %d failed: %s %+v", workload, m.Crash, m.Exception)
		}
		costs[i] = cmp.Or(m.CPU, m.Waited) / float64(units) // a plain process has no count of CPU time
	}
	slices.Sort(costs)
	return costs[1], nil
}
