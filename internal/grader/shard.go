// Package grader runs shards in slots, and scores them.
package grader

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/host"
	"graderd/internal/scoring"
	"graderd/internal/submission"
	"graderd/metering"
)

// maxRuns bounds how often one attempt runs a shard that the host keeps spoiling.
const maxRuns = 3

// ErrHostTooSmall means that an entry was killed within its limits even with the host to itself.
var ErrHostTooSmall = errors.New("host_too_small")

var errTooBusy = errors.New("the host is too busy")

// A Job is a submission and some MLPs, whose files are all on this host.
type Job struct {
	Rules      contest.Rulebook
	Cores      int
	Submission string // the extracted folder
	Entry      submission.Entry
	MLPs       []contest.MLP
	First      int // the position of MLPs[0] in the suite
	Sealed     bool
	// Progress, if set, is told how many MLPs the current run has done.
	Progress func(done int)
}

// RunShard waits for a slot and grades the job in it. An error is a fault of ours; the Outcome
// then holds only the runs that were discarded.
func RunShard(ctx context.Context, h *host.Host, job Job) (contest.Outcome, error) {
	outcome, err := runInSlot(ctx, h, job, job.Cores)
	if !errors.Is(err, metering.ErrHostMemory) {
		return outcome, err
	}
	// A neighbour may have had the memory, and holding every core keeps neighbours out.
	discarded := outcome.Discarded
	outcome, err = runInSlot(ctx, h, job, len(h.Cores))
	outcome.Discarded = append(discarded, outcome.Discarded...)
	if errors.Is(err, metering.ErrHostMemory) {
		err = fmt.Errorf("%w: the entry kept to the rulebook's %d + %d MiB, but this host has only %s for workers",
			ErrHostTooSmall, job.Rules.MemoryLimitMB, job.Rules.ArrayMemoryLimitMB, humanize.IBytes(uint64(h.Memory)))
	}
	return outcome, err
}

func runInSlot(ctx context.Context, h *host.Host, job Job, cores int) (outcome contest.Outcome, err error) {
	slot, err := h.TakeSlotForEntry(ctx, cores, job.Sealed)
	if err != nil {
		return outcome, err
	}
	defer slot.Release()
	if outcome.Image, err = h.Image.Digest(); err != nil {
		return outcome, err
	}
	if outcome.Calibration, err = h.Calibration(ctx, job.Rules.Flopscope, slot); err != nil {
		return outcome, err
	}
	options := metering.Options{
		Rules: job.Rules, Calibration: outcome.Calibration, Cores: slot.Cores[:job.Cores],
		Submission: job.Submission, File: job.Entry.File, Class: job.Entry.Class,
	}
	// The two are counted apart, so that a noisy host cannot use up the run that a kill is owed.
	for noisy, doubted := 0, 0; noisy < maxRuns; {
		run, err := runOnce(ctx, slot, h.Files, options, job, noisy == maxRuns-1)
		if err != nil {
			return outcome, err
		}
		if run.Disturbance != "" {
			noisy++
		} else if doubted++; doubted < maxRuns {
			run.Disturbance = scoring.NewDoubt(run, outcome.Discarded)
		}
		if run.Disturbance == "" {
			outcome.Run = run
			return outcome, nil
		}
		outcome.Discarded = append(outcome.Discarded, run)
	}
	return outcome, fmt.Errorf("%w: in the last of %d runs, %s", errTooBusy, maxRuns, outcome.Discarded[len(outcome.Discarded)-1].Disturbance)
}

// runOnce stops at the first disturbance. In the last run, one that caused no certain failure stands, with a flag.
func runOnce(ctx context.Context, slot *host.Slot, files filecache.Checker, options metering.Options, job Job, last bool) (run contest.Run, err error) {
	for len(run.Results) < len(job.MLPs) && run.Failure == nil && run.Disturbance == "" && err == nil {
		var worker *metering.Worker
		if worker, err = slot.Start(ctx, options); err == nil {
			err = work(ctx, worker, files, job, &run, last)
			worker.Close(ctx)
		}
	}
	return run, err
}

// work takes the run as far as one worker gets.
func work(ctx context.Context, worker *metering.Worker, files filecache.Checker, job Job, run *contest.Run, last bool) error {
	setup, err := worker.Setup(ctx)
	if err != nil {
		return err
	}
	run.Setups = append(run.Setups, setup)
	if run.Failure = scoring.SetupFailure(job.Rules, setup); run.Failure != nil {
		run.Disturbance = scoring.SetupDisturbed(job.Rules, setup).Text
		return nil
	}
	setupOutput := setup.Output
	for _, mlp := range job.MLPs[len(run.Results):] {
		m, err := worker.Predict(ctx, mlp.WeightsPath, mlp.Seed)
		if err != nil {
			return err
		}
		// They were sound when the job got them. A check after the window also finds damage done during it.
		if err := files.Check(ctx, mlp.WeightsSHA256, mlp.WeightsPath); err != nil {
			return fmt.Errorf("check the weights: %w", err)
		}
		m.Output, setupOutput = setupOutput+m.Output, ""
		result := scoring.Score(job.Rules, mlp, m)
		result.Position, result.Sealed = job.First+len(run.Results), job.Sealed
		if noise := scoring.Disturbed(job.Rules, result); noise.Failed || !last {
			run.Disturbance = noise.Text
		} else if result.Flag == "" {
			result.Flag = noise.Text
		}
		run.Results = append(run.Results, result)
		if job.Progress != nil {
			job.Progress(len(run.Results))
		}
		if run.Disturbance != "" || worker.Ended() {
			break
		}
	}
	return nil
}
