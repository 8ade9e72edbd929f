// Package grader runs shards on workers, and scores them. scoring.Blame decides whether a run stands.
package grader

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/scoring"
	"graderd/internal/submission"
)

// ErrHostTooSmall means that an entry was killed within its limits even with the host to itself.
var ErrHostTooSmall = errors.New("host_too_small")

// ErrTooBusy means that stolen CPU time spoilt every run.
var ErrTooBusy = errors.New("the host is too busy")

// ErrCrowded means that a job which Yields was killed for the memory that its neighbours had.
var ErrCrowded = errors.New("the host had no memory left")

// A Job is a submission and some MLPs, whose files are all on this host.
type Job struct {
	Rules      contest.Rulebook
	Cores      int
	Submission string // the extracted folder
	Entry      submission.Entry
	Numpy      []contest.Line // where its source imports numpy
	MLPs       []contest.MLP
	First      int   // the position of MLPs[0] in the suite
	Dropped    []int // positions that MLPs passes over
	Sealed     bool
	// Progress, if set, is told how many MLPs the current run has done.
	Progress func(done int)
	// PriceAll has flopscope price every operation, repeats too.
	PriceAll bool
	// Rough keeps a result that a slow host may have spoilt, with a flag.
	Rough bool
	// Again, if set, is told why the shard is about to run again.
	Again func(scoring.Ruling)

	// A Scout's memory is unknown. If the host runs out during its first MLP, it is the one to be killed.
	Scout bool
	// Measured, if set, is told what each MLP took.
	Measured func(done int, m contest.Measurement)
	// Yields, if set, says whether a kill for the host's memory ends the attempt, so that the caller can find it more room.
	Yields func() bool
}

// RunShard waits for a slot and grades the job in it. An error is a fault of ours; the Outcome
// then holds only the runs that were discarded.
func RunShard(ctx context.Context, h Host, job Job) (contest.Outcome, error) {
	a := attempt{job: job, past: scoring.Past{PriceAll: job.PriceAll, Rough: job.Rough}}
	ruling, err := a.inSlot(ctx, h, job.Cores)
	allCores, memory := h.Capacity()
	if ruling.Step == scoring.AgainAlone && job.Yields != nil && job.Yields() {
		err = ErrCrowded
	} else if ruling.Step == scoring.AgainAlone {
		ruling, err = a.inSlot(ctx, h, allCores) // holding every core keeps neighbours out
	}
	switch a.outcome.Discarded = a.past.Discarded; ruling.Step {
	case scoring.TooBusy:
		err = fmt.Errorf("%w: in the last of %d runs, %s", ErrTooBusy, scoring.MaxRuns, ruling.Why)
	case scoring.TooSmall:
		err = fmt.Errorf("%w: the entry kept to the rulebook's %d + %d MiB, but this host has only %s for workers",
			ErrHostTooSmall, job.Rules.MemoryLimitMB, job.Rules.ArrayMemoryLimitMB, humanize.IBytes(uint64(memory)))
	default:
	}
	return a.outcome, err
}

// An attempt is all the runs of one RunShard.
type attempt struct {
	job     Job
	past    scoring.Past
	outcome contest.Outcome
}

func (a *attempt) blame(run contest.Run, err error) scoring.Ruling {
	return scoring.Blame(a.job.Rules, len(a.job.MLPs), a.past, run, err)
}

// inSlot makes runs until one stands, or until this slot will not do.
func (a *attempt) inSlot(ctx context.Context, h Host, cores int) (scoring.Ruling, error) {
	slot, err := h.Reserve(ctx, a.job, cores)
	if err != nil {
		contest.Doing(&err, "reserve %s", english.Plural(cores, "core", ""))
		return a.settle(contest.Run{}, a.blame(contest.Run{}, err)), err
	}
	defer slot.Release()
	a.outcome.Image, a.outcome.Calibration = slot.Conditions()
	for {
		var run contest.Run
		var ruling scoring.Ruling
		for ruling.Step == scoring.GoOn {
			if ruling, err = a.work(ctx, slot, &run); err != nil {
				ruling = a.blame(run, err)
			}
		}
		if a.settle(run, ruling); !ruling.Step.AgainHere() {
			return ruling, err
		}
	}
}

// settle keeps a run as the result, or as evidence.
func (a *attempt) settle(run contest.Run, ruling scoring.Ruling) scoring.Ruling {
	switch ruling.Step {
	case scoring.Stands:
		a.past.Outvote(a.job.Rules, run)
		a.outcome.Run = run
		for i := range run.Results {
			r := &run.Results[i]
			r.Runs, r.Machine = len(a.past.Discarded)+1, contest.Machine{CPU: a.outcome.Calibration.CPU, Speed: r.Measurement.Speed.Index}
		}
	case scoring.AgainNoisy, scoring.AgainDoubt, scoring.AgainCloser, scoring.AgainNear, scoring.AgainPriced, scoring.AgainAlone, scoring.TooBusy:
		run.Disturbance = ruling.Why
		a.past = a.past.After(ruling.Step, run)
		if ruling.Step.AgainHere() && a.job.Again != nil {
			a.job.Again(ruling)
		}
	default:
	}
	return ruling
}

// work takes the run as far as one worker gets.
func (a *attempt) work(ctx context.Context, slot Slot, run *contest.Run) (ruling scoring.Ruling, err error) {
	job := a.job
	worker, err := slot.Start(ctx, Mode{Closely: a.past.Closely, Densely: a.past.Densely, PriceAll: a.past.PriceAll, Scout: job.Scout})
	if err != nil {
		return ruling, fmt.Errorf("start a worker: %w", err)
	}
	defer worker.Close(ctx)
	setup, err := worker.Setup(ctx)
	if err != nil {
		return ruling, fmt.Errorf("run setup(): %w", err)
	}
	run.Setups = append(run.Setups, setup)
	if run.Failure = scoring.SetupFailure(job.Rules, setup); run.Failure != nil {
		return a.blame(*run, nil), nil
	}
	positions := contest.Span{First: job.First, Count: len(job.MLPs)}.Positions(job.Dropped)
	for first := true; ; first = false {
		mlp, position := job.MLPs[len(run.Results)], positions[len(run.Results)]
		m, err := worker.Predict(ctx, mlp)
		if err != nil {
			return ruling, fmt.Errorf("run MLP %d: %w", position, err)
		}
		a.job.Scout = false // for later workers
		if job.Measured != nil {
			job.Measured(len(run.Results)+1, m)
		}
		run.Results = append(run.Results, scoring.Score(job.Rules, mlp, m))
		result := &run.Results[len(run.Results)-1]
		result.Position, result.Sealed = position, job.Sealed
		if first {
			times := contest.Measurement{Wall: setup.Wall, Waited: setup.Waited, CPU: setup.CPU, Speed: setup.Speed}
			result.Measurement.Output, result.Setup = setup.Output+m.Output, &contest.Setup{Times: times, Numpy: job.Numpy}
		}
		if ruling = a.blame(*run, nil); ruling.Step == scoring.GoOn || ruling.Step == scoring.Stands {
			result.Flag = cmp.Or(result.Flag, ruling.Why)
		}
		if job.Progress != nil {
			job.Progress(len(run.Results))
		}
		if ruling.Step != scoring.GoOn || worker.Ended() {
			return ruling, nil
		}
	}
}
