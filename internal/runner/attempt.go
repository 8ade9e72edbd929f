package runner

// An attempt holds a lease, which it renews while the shard runs. It ends in one commit: an outcome,
// a fault, or a shard handed back. The store refuses a commit under a lost lease, so a shard counts once.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/filecache"
	"graderd/internal/grader"
	"graderd/internal/loop"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// runClaim makes one attempt at a shard, and commits how it ended.
func (r *Runner) runClaim(ctx context.Context, claim shards.Job, memory *dispatch.Reservation) {
	log := r.Log.With(zap.String("submission", claim.Grading.Submission.ID), zap.Int64("grading", claim.Grading.ID),
		zap.Int("first_mlp", claim.Span.First), zap.Int("attempt", claim.Attempt))
	log.Debug("running a shard")
	start := time.Now()

	var done atomic.Int32
	running, release := r.leases.hold(ctx, claim.Lease, &done)
	defer release()
	outcome, cause := r.grade(running, claim, r.jobFor(running, log, claim, memory, &done), memory)

	ending, commit := contest.AttemptDone, func(ctx context.Context) error { return standing.RecordOutcome(ctx, r.Store, claim.Lease, outcome) }
	switch {
	case cause == nil:
	case running.Err() != nil:
		ending, commit = contest.AttemptHandedBack, func(ctx context.Context) error { return shards.HandBack(ctx, r.Store, claim.Lease) }
	case errors.Is(cause, grader.ErrCrowded):
		ending, commit = contest.AttemptHandedBack, func(ctx context.Context) error {
			return shards.HandBackCrowded(ctx, r.Store, claim.Lease, int(done.Load()))
		}
	case r.Store.ProbeBucket(running) != nil: // an outage must not use up the shard's retries
		ending, commit = contest.AttemptHandedBack, func(ctx context.Context) error { return shards.HandBack(ctx, r.Store, claim.Lease) }
		r.suspect()
	default:
		fault := shards.Fault{Cause: cause.Error(), Max: r.Config.Grading.MaxFaults, Detail: &outcome, Oversized: errors.Is(cause, grader.ErrHostTooSmall)}
		ending, commit = contest.AttemptFault, func(ctx context.Context) error { return shards.RecordFault(ctx, r.Store, claim.Lease, fault) }
		log.Warn("a fault of ours ended a shard", zap.Error(cause))
		if !errors.Is(cause, errUnlikeStandard) {
			r.suspect()
		}
	}

	committing, cancel := loop.Outlast(ctx)
	defer cancel()
	if err := r.commit(committing, claim.Lease, commit); err != nil {
		ending = contest.AttemptLost // it was cancelled, or its lease gives it to another host
	}
	log.Info("a shard ended", zap.String("ending", string(ending)), zap.Duration("took", time.Since(start)))
	r.Count(ending, time.Since(start))
}

// commit outlasts any outage. What the database will never take becomes a fault, so that the shard does not hang.
func (r *Runner) commit(ctx context.Context, lease store.Lease, write func(context.Context) error) error {
	const tries = 5
	refused := 0
	return loop.Insist(ctx, r.Log, "commit a shard", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
		defer cancel()
		err := write(ctx)
		if err == nil || errors.Is(err, store.ErrStale) || r.Store.ProbeWrite(ctx) != nil {
			return err
		}
		if refused++; refused >= tries {
			return shards.RecordFault(ctx, r.Store, lease, shards.Fault{Cause: "store the results: " + err.Error(), Max: r.Config.Grading.MaxFaults})
		}
		return err
	})
}

// attempt waits for memory, gathers a shard's files in a folder of its own, and grades it.
func (r *Runner) attempt(ctx context.Context, claim shards.Job, job grader.Job, memory *dispatch.Reservation) (outcome contest.Outcome, err error) {
	if err := memory.Wait(ctx); err != nil {
		return outcome, err
	}
	if job.Rules, err = r.standardRules(ctx, claim.Grading.Round); err != nil {
		return outcome, err
	}
	dir, err := os.MkdirTemp(r.host.WorkDir, "shard-")
	if err != nil {
		return outcome, fmt.Errorf("make the shard's folder: %w", err)
	}
	defer func() {
		if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(job.Submission), r.Files.Trim()); err != nil {
			r.Log.Warn("could not tidy the cache", zap.Error(err))
		}
	}()
	if outcome.Failure, err = r.extract(ctx, claim.Grading.Submission.Archive, dir, &job); err != nil || outcome.Failure != nil {
		return outcome, err
	}
	if err := r.Files.FetchRuntime(ctx, job.Rules.Flopscope); err != nil {
		return outcome, err
	}
	err = filecache.Trusting(func(trust filecache.Trust) (err error) {
		for i := range job.MLPs {
			mlp := &job.MLPs[i]
			mlp.WeightsPath = filepath.Join(dir, mlp.WeightsSHA256)
			if err := r.Files.FetchWeights(ctx, mlp.WeightsSHA256, mlp.WeightsPath, trust); err != nil {
				return err
			}
		}
		outcome, err = grader.RunShard(ctx, r.host, job)
		return err
	})
	return outcome, err
}

// extract unpacks a submission for a job. The archive is checked again afterwards, so that damage
// in between cannot pass for the participant's mistake.
func (r *Runner) extract(ctx context.Context, sum, dir string, job *grader.Job) (failure *contest.Failure, err error) {
	archive := filepath.Join(dir, "archive")
	if err := r.Files.FetchArchive(ctx, sum, archive); err != nil {
		return nil, fmt.Errorf("fetch the archive: %w", err)
	}
	content, err := os.Open(archive)
	if err == nil {
		defer content.Close()
		failure, err = job.Extract(content, r.host.MemoryDir)
	}
	if err = errors.Join(err, r.Files.Check(ctx, sum, archive)); err != nil {
		return nil, fmt.Errorf("unpack the archive: %w", err)
	}
	return failure, nil
}
