package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/runtimes"
	"graderd/metering"
)

// Capacity is the cores and the bytes of memory that all workers share.
func (h *Host) Capacity() (cores int, memory int64) { return len(h.Cores), h.Runtime.Memory() }

// Reserve makes the Host a grader.Host whose workers are containers.
func (h *Host) Reserve(ctx context.Context, job grader.Job, cores int) (grader.Slot, error) {
	image, err := h.Image.Digest()
	if err != nil {
		return nil, err
	}
	slot, err := h.TakeSlotForEntry(ctx, cores, job.Sealed)
	if err != nil {
		return nil, err
	}
	job.Submission, err = h.submissionFor(job, slot)
	if err != nil {
		slot.Release()
		return nil, err
	}
	var calibration metering.Calibration
	if err = h.ProvideTo(slot.Environment, job.Rules.Flopscope); err == nil {
		calibration, err = h.Calibration(ctx, job.Rules.Software(), slot)
	}
	if err != nil {
		slot.Release()
		return nil, err
	}
	options := workerOptions(job, calibration, slot.Cores)
	options.SampleInterval, options.PriceOnce = h.SampleInterval, h.config.Grading.PriceOnce && h.pricesOnce(job.Rules.Flopscope)
	return jobSlot{slot, h.Files.Check, h.WorkDir, image, options}, nil
}

// pricesOnce reports whether a version has passed the differential test.
func (h *Host) pricesOnce(flopscope string) bool {
	if slices.Contains(metering.Versions(), flopscope) {
		return metering.PricesOnce(flopscope)
	}
	added, _, _ := runtimes.FolderIn(h.config.StateDir).Get(flopscope) // without it, flopscope prices all
	return added.PriceOnce
}

func workerOptions(job grader.Job, calibration metering.Calibration, cores []int) metering.Options {
	return metering.Options{
		PriceOnce: metering.PricesOnce(job.Rules.Flopscope),
		Rules:     job.Rules, Calibration: calibration, Cores: cores[:job.Cores], Submission: job.Submission, File: job.Entry.File, Class: job.Entry.Class,
	}
}

// A checker fails unless a file has a hash.
type checker func(ctx context.Context, sha256, path string) error

// ProvideTo lets an environment's workers use a version of flopscope that is built in, or added to this host.
func (h *Host) ProvideTo(e *metering.Environment, flopscope string) error {
	return e.Provide(flopscope, func() ([]byte, error) {
		_, archive, err := runtimes.FolderIn(h.config.StateDir).Get(flopscope)
		return archive, err
	})
}

type jobSlot struct {
	*Slot
	check   checker
	workDir string
	image   string
	options metering.Options
}

func (s jobSlot) Conditions() (string, contest.Calibration) {
	return s.image, s.options.Calibration.Calibration
}

func (s jobSlot) Start(ctx context.Context, mode grader.Mode) (grader.Worker, error) {
	s.options.Closely, s.options.Densely = mode.Closely, mode.Densely
	s.options.Scout, s.options.PriceOnce = mode.Scout, s.options.PriceOnce && !mode.PriceAll
	worker, err := s.Environment.Start(ctx, s.options)
	if err != nil {
		return nil, err
	}
	return checkedWorker{worker, s.check, s.workDir}, nil
}

type checkedWorker struct {
	*metering.Worker
	check checker
	dir   string
}

// Predict checks the weights after the window, which finds damage from before it and from during it. That may be what the worker failed of.
func (w checkedWorker) Predict(ctx context.Context, mlp contest.MLP) (contest.Measurement, error) {
	// Another process may mend the cache meanwhile, and the check must be of the file that was used.
	used := filepath.Join(w.dir, "weights-"+rand.Text())
	if err := os.Link(mlp.WeightsPath, used); err != nil {
		return contest.Measurement{}, cmp.Or(w.check(ctx, mlp.WeightsSHA256, mlp.WeightsPath), err)
	}
	defer os.Remove(used)
	m, err := w.Worker.Predict(ctx, used, mlp.Seed)
	return m, cmp.Or(w.check(ctx, mlp.WeightsSHA256, used), err)
}
