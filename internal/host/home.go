package host

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/grader"
	"graderd/metering"
)

// A Home is a grader.Host for a participant's own machine: one worker at a time, and no sandbox.
type Home struct {
	*metering.Environment
	WorkDir     string
	Cores       []int // all that this process may use
	workerCores int
	lockDir     string
	calibration metering.Calibration
	files       filecache.Checker
}

// OpenHome needs no root. It fills in the WorkDir.
func OpenHome(ctx context.Context, options metering.Home, cores int) (_ *Home, err error) {
	defer contest.Doing(&err, "prepare to run without a sandbox")
	usable, err := usableCores(nil)
	if err != nil {
		return nil, err
	}
	if options.CacheDir, err = filepath.Abs(options.CacheDir); err == nil {
		err = os.MkdirAll(options.CacheDir, 0o755)
	}
	if err == nil {
		options.WorkDir, err = os.MkdirTemp(options.CacheDir, "home-")
	}
	if err != nil {
		return nil, err
	}
	h := &Home{WorkDir: options.WorkDir, Cores: usable, workerCores: cores, lockDir: options.CacheDir, files: filecache.NewChecker(options.CacheDir)}
	if h.Environment, err = options.Open(ctx); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// GuardsOff says what a Home does not check.
func GuardsOff(rules contest.Rulebook) []string {
	off := []string{"isolation: the entry can reach your files and the network, and write beside its code"}
	if rules.PurePython {
		off = append(off, "pure_python: threads, processes and native code are not refused")
	}
	memory := "memory limits: they are not checked"
	if runtime.GOOS == "linux" {
		memory = "memory limits: they do not stop the entry, and are checked only after each MLP"
	}
	return append(off, memory, "residual time: it is the entry's own word, with no sampling and no profile", "noise: other busy programs raise the billed times, and nothing here notices that")
}

// Close removes the WorkDir.
func (h *Home) Close() error { return os.RemoveAll(h.WorkDir) }

// Capacity is room for one worker.
func (h *Home) Capacity() (int, int64) { return h.workerCores, math.MaxInt64 }

// Reserve takes cores that no other grading of this user's has. A worker keeps to them, so that the probe times the core that the entry runs on.
func (h *Home) Reserve(ctx context.Context, job grader.Job, cores int) (grader.Slot, error) {
	slot, err := takeSlot(ctx, h.lockDir, h.Cores, cores, h.Environment, admitAtOnce)
	if err == nil && h.calibration.CPU == "" {
		if h.calibration, err = h.Calibrate(ctx, job.Rules.Software(), slot.Cores[:1]); err != nil {
			slot.Release()
		}
	}
	if err != nil {
		return nil, err
	}
	return jobSlot{Slot: slot, options: workerOptions(job, h.calibration, slot.Cores), check: h.files.Check, workDir: h.WorkDir}, nil
}
