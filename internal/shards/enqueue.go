// Package shards takes a grading's shards through the queue: it adds them, lets hosts claim them, and commits how they ended.
// Package dispatch decides which runs next.
package shards

import (
	"context"
	"fmt"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/store"
)

// Enqueue announces a new submission's grading, and queues it. With a failure, it ends at once.
func Enqueue(ctx context.Context, tx store.Tx, sub contest.Submission, round contest.Round, grading int64, failure *contest.Failure) (err error) {
	if err := announceAs(ctx, tx, contest.Accepted, grading); err != nil {
		return err
	}
	if failure != nil {
		return fail(ctx, tx, grading, failure, false)
	}
	n := store.NewShards{Gradings: []int64{grading}, Spans: round.Spans(), Cores: round.Cores}
	switch {
	case sub.Imported:
		n.Class = contest.RescoreShard
	case sub.Trial:
		n.Class, n.Spans = contest.TrialShard, round.TrialSpans()
		n.Turn, err = tx.UnfinishedTrialShards(ctx, sub.Participant)
	default:
		n.Class = contest.LiveShard
		n.Turn, err = takeTurn(ctx, tx, sub.Participant, round.Cores)
	}
	if err != nil {
		return err
	}
	return tx.AddShards(ctx, n)
}

func takeTurn(ctx context.Context, tx store.Tx, participant string, cores int) (int64, error) {
	lanes, err := tx.Lanes(ctx)
	if err != nil {
		return 0, err
	}
	present := dispatch.PresentTurn(lanes, cores)
	if err := tx.SetLaneTurn(ctx, cores, present); err != nil {
		return 0, err
	}
	last, err := tx.FollowLastTurn(ctx, participant, cores)
	return dispatch.Turn(present, last), err
}

// A Planned is a grading that may reuse stored runs, and what has been made of those.
type Planned struct {
	store.Unplanned
	Plan contest.Plan
	// Fault is why it has no plan. Its shards are then parked, and run in full when an admin retries them.
	Fault string
}

// CommitPlan passes over a grading that has meanwhile been cancelled, or planned by another host.
func CommitPlan(ctx context.Context, tx store.Tx, p Planned) (committed bool, err error) {
	reused := 0
	for _, span := range p.To.Spans() {
		if _, has := p.Plan.Reused[span.First]; has || p.Plan.Failure != nil {
			reused += span.Count
		}
	}
	marked, turn, err := tx.MarkPlanned(ctx, p.Grading, reused)
	if err != nil || !marked {
		return false, err
	}
	n := store.NewShards{Gradings: []int64{p.Grading}, Spans: p.To.Spans(), Cores: p.To.Cores, Class: contest.RescoreShard}
	if turn != nil {
		n.Class, n.Turn = contest.LiveShard, *turn
	}
	if err := tx.AddShards(ctx, n); err != nil {
		return false, err
	}
	if p.Fault != "" {
		err = tx.ParkSiblings(ctx, store.Siblings{Grading: p.Grading}, p.Fault)
	} else {
		err = tx.ReuseShards(ctx, p.Grading, p.Plan.Reused, fmt.Sprint("judged again from grading ", p.Source))
	}
	switch {
	case err != nil:
		return false, err
	case p.Plan.Failure != nil:
		return true, fail(ctx, tx, p.Grading, p.Plan.Failure, false)
	}
	return true, settle(ctx, tx, p.Grading, true)
}
