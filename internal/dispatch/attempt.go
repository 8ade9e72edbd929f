package dispatch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/store"
)

// runClaim makes one attempt at a shard, and commits how it ended.
func (g *gradingHost) runClaim(ctx context.Context, claim store.Claim) {
	log := g.Log.With(zap.String("submission", claim.Grading.Submission.ID), zap.Int64("grading", claim.Grading.ID),
		zap.Int("first_mlp", claim.Span.First), zap.Int("attempt", claim.Attempt))
	log.Debug("running a shard")
	start := time.Now()

	var done atomic.Int32
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(g.keepLease(running, claim.Lease, &done)) }()
	outcome, cause := g.attempt(running, claim, func(n int) { done.Store(int32(n)) })

	ending, commit := "done", func(ctx context.Context) error { return g.Store.RecordOutcome(ctx, claim.Lease, outcome) }
	switch {
	case cause == nil:
	case running.Err() != nil:
		ending, commit = "handed_back", func(ctx context.Context) error { return g.Store.HandBack(ctx, claim.Lease) }
	default:
		fault := store.Fault{Cause: cause.Error(), Max: g.Config.Grading.MaxFaults, Detail: &outcome}
		if errors.Is(cause, grader.ErrHostTooSmall) {
			fault.Oversized = true
		}
		ending, commit = "fault", func(ctx context.Context) error { return g.Store.RecordFault(ctx, claim.Lease, fault) }
		log.Warn("a fault of ours ended a shard", zap.Error(cause))
		g.suspect()
	}

	committing, cancel := outlast(ctx)
	defer cancel()
	if err := g.commit(committing, claim.Lease, commit); err != nil {
		ending = "lost" // it was cancelled, or its lease gives it to another host
	}
	log.Info("a shard ended", zap.String("ending", ending), zap.Duration("took", time.Since(start)))
	g.metrics.shards.WithLabelValues(ending).Inc()
	g.metrics.slotSeconds.Add(time.Since(start).Seconds())
}

// commit outlasts any outage. What the database will never take becomes a fault, so that the shard does not hang.
func (g *gradingHost) commit(ctx context.Context, lease store.Lease, write func(context.Context) error) error {
	const tries = 5
	refused := 0
	return g.insist(ctx, "commit a shard", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		err := write(ctx)
		if err == nil || errors.Is(err, store.ErrStale) || g.Store.ProbeWrite(ctx) != nil {
			return err
		}
		if refused++; refused >= tries {
			return g.Store.RecordFault(ctx, lease, store.Fault{Cause: "store the results: " + err.Error(), Max: g.Config.Grading.MaxFaults})
		}
		return err
	})
}

// keepLease returns when the lease is gone or ctx ends. Through an outage the shard runs on: the commit is fenced.
func (g *gradingHost) keepLease(ctx context.Context, lease store.Lease, done *atomic.Int32) (err error) {
	for ctx.Err() == nil && !errors.Is(err, store.ErrStale) {
		pause(ctx, min(poll, g.heartbeat()))
		// Cancelling a query costs its connection, and the shard's end is no reason for that.
		renewing, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
		if ctx.Err() == nil {
			err = g.Store.Renew(renewing, lease, int(done.Load()))
		}
		cancel()
	}
	return err
}

// attempt gathers a shard's files in a folder of its own, and grades it.
func (g *gradingHost) attempt(ctx context.Context, claim store.Claim, progress func(int)) (outcome contest.Outcome, err error) {
	dir, err := os.MkdirTemp(g.host.WorkDir, "shard-")
	if err != nil {
		return outcome, err
	}
	round := claim.Grading.Round
	job := grader.Job{
		Rules: round.Rules, Cores: round.Cores, MLPs: claim.MLPs,
		First: claim.Span.First, Sealed: claim.Span.Sealed, Progress: progress,
	}
	defer func() {
		if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(job.Submission), g.Files.Trim()); err != nil {
			g.Log.Warn("could not tidy the cache", zap.Error(err))
		}
	}()
	if outcome.Failure, err = g.extract(ctx, claim.Grading.Submission.Archive, dir, &job); err != nil || outcome.Failure != nil {
		return outcome, err
	}
	for i := range job.MLPs {
		mlp := &job.MLPs[i]
		mlp.WeightsPath = filepath.Join(dir, mlp.WeightsSHA256)
		if err := g.fetchWeights(ctx, mlp.WeightsSHA256, mlp.WeightsPath); err != nil {
			return outcome, err
		}
	}
	return grader.RunShard(ctx, g.host, job)
}

// extract unpacks a submission for a job. The archive is checked again afterwards, so that damage
// in between cannot pass for the participant's mistake.
func (g *gradingHost) extract(ctx context.Context, sum, dir string, job *grader.Job) (failure *contest.Failure, err error) {
	archive := filepath.Join(dir, "archive")
	if err := g.fetchArchive(ctx, sum, archive); err != nil {
		return nil, fmt.Errorf("fetch the archive: %w", err)
	}
	err = withFile(archive, func(content io.Reader, _ int64) (err error) {
		failure, err = job.Extract(content, g.host.MemoryDir)
		return err
	})
	if err = errors.Join(err, g.Files.Check(ctx, sum, archive)); err != nil {
		return nil, fmt.Errorf("unpack the archive: %w", err)
	}
	return failure, nil
}
