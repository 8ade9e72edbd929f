package host

import (
	"context"

	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/grader"
	"graderd/internal/runtimes"
	"graderd/metering"
)

// Capacity is the cores and the bytes of memory that all workers share.
func (h *Host) Capacity() (cores int, memory int64) { return len(h.Cores), h.Memory }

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
	var calibration contest.Calibration
	if err = h.ProvideTo(slot.Environment, job.Rules.Flopscope); err == nil {
		calibration, err = h.Calibration(ctx, job.Rules.Flopscope, slot)
	}
	if err != nil {
		slot.Release()
		return nil, err
	}
	return jobSlot{slot, h.Files, image, metering.Options{
		Rules: job.Rules, Calibration: calibration, Cores: slot.Cores[:job.Cores], SampleInterval: h.SampleInterval,
		Submission: job.Submission, File: job.Entry.File, Class: job.Entry.Class,
	}}, nil
}

// ProvideTo lets an environment's workers use a version of flopscope that is built in, or on this host's shelf.
func (h *Host) ProvideTo(e *metering.Environment, flopscope string) error {
	return e.Provide(flopscope, func() ([]byte, error) {
		_, archive, err := runtimes.ShelfIn(h.config.StateDir).Get(flopscope)
		return archive, err
	})
}

type jobSlot struct {
	*Slot
	files   filecache.Checker
	image   string
	options metering.Options
}

func (s jobSlot) Conditions() (string, contest.Calibration) { return s.image, s.options.Calibration }

func (s jobSlot) Start(ctx context.Context, closely bool) (grader.Worker, error) {
	s.options.Closely = closely
	worker, err := s.Environment.Start(ctx, s.options)
	if err != nil {
		return nil, err
	}
	return checkedWorker{worker, s.files}, nil
}

type checkedWorker struct {
	*metering.Worker
	files filecache.Checker
}

func (w checkedWorker) Predict(ctx context.Context, mlp contest.MLP) (contest.Measurement, error) {
	m, err := w.Worker.Predict(ctx, mlp.WeightsPath, mlp.Seed)
	if err != nil {
		return m, err
	}
	// The weights were sound when the job got them. A check after the window also finds damage done during it.
	return m, w.files.Check(ctx, mlp.WeightsSHA256, mlp.WeightsPath)
}
