package store

import (
	"context"

	"graderd/internal/contest"
)

// A Stoppable is a grading as Stop's callers need to know it.
type Stoppable struct {
	Grading, Rescore, Source int64
	Ended, InOpenRescore     bool
}

// GradingsOf lists all of a submission's, or a trial's.
func (t Tx) GradingsOf(ctx context.Context, submission string) ([]Stoppable, error) {
	return list[Stoppable](ctx, t, "StoppableGradings", args{"submission": submission})
}

// Stop cancels gradings, and their shards that are not done. One that has failed stays as it is.
func (t Tx) Stop(ctx context.Context, gradings []int64, why contest.Stop) error {
	if err := exec(ctx, t, "StopGradings", args{"gradings": gradings, "why": why}); err != nil {
		return err
	}
	return exec(ctx, t, "StopShards", args{"gradings": gradings})
}

// Hold stops all gradings of some submissions, graded ones and trials' too.
func (t Tx) Hold(ctx context.Context, submissions []string) error {
	gradings, err := values[int64](ctx, t, "UnstoppedGradings", args{"submissions": submissions})
	if err != nil {
		return err
	}
	return t.Stop(ctx, gradings, contest.Held)
}

// Unhold undoes Hold for those of the submissions that nothing bars. It returns how many gradings those have.
func (t Tx) Unhold(ctx context.Context, submissions []string) (int, error) {
	return value[int](ctx, t, "Unhold", args{"submissions": submissions})
}
