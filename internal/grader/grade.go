package grader

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"graderd/internal/contest"
	"graderd/internal/pysource"
	"graderd/internal/submission"
)

// Extract unpacks an archive into a new folder under dir, and points the job at it.
// A bad archive is a Failure.
func (j *Job) Extract(archive io.Reader, dir string) (failure *contest.Failure, err error) {
	if j.Submission, err = os.MkdirTemp(dir, "submission-"); err != nil {
		return nil, err
	}
	j.Entry, err = submission.Extract(archive, j.Submission)
	if err == nil {
		j.Numpy, err = pysource.Imports(os.DirFS(j.Submission), "numpy")
	}
	return submission.Invalid(err)
}

var errFailed = errors.New("the submission failed")

// Grade runs all of a job's MLPs on this host, in as many slots at once as it has cores and memory for.
// Progress counts over all shards.
func Grade(ctx context.Context, h Host, job Job) (contest.Run, error) {
	spans := contest.Spans(len(job.MLPs), 0, job.Rules.ShardSize)
	shards, ctx := errgroup.WithContext(ctx)
	cores, bytes := h.Capacity()
	shards.SetLimit(max(1, cores/job.Cores))

	memory := newMemoryGate(job, cores, bytes)

	var mu sync.Mutex
	var done int
	run := contest.Run{Results: make([]contest.Result, len(job.MLPs))}
	for _, span := range spans {
		shard, counted := job, 0
		shard.MLPs, shard.First = slices.Clip(job.MLPs[span.First:][:span.Count]), span.First
		shard.Progress = func(n int) {
			mu.Lock()
			defer mu.Unlock()
			done, counted = done+n-counted, n
			if job.Progress != nil {
				job.Progress(done)
			}
		}
		shards.Go(func() error {
			outcome, err := memory.run(ctx, h, shard)
			mu.Lock()
			defer mu.Unlock()
			copy(run.Results[span.First:], outcome.Results)
			if outcome.Failure != nil && run.Failure == nil {
				run.Failure = outcome.Failure
				return errFailed
			}
			return err
		})
	}
	if err := shards.Wait(); run.Failure == nil {
		return run, err
	}
	return contest.Run{Failure: run.Failure}, nil
}
