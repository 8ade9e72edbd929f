package shards

import (
	"context"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/store"
)

// A grading's state follows from its shards, and is worked out again in the transaction that changes one.
// The same transaction writes its totals and its event, so these always agree.

// stateOf lets a sealed shard's failure count only once every public shard has passed.
func stateOf(t store.ShardTally) contest.State {
	switch {
	case t.SealedFailure != nil && t.PublicDone:
		return contest.Failed
	case t.AllDone:
		return contest.Graded
	case t.AnyParked:
		return contest.Parked
	case t.AnyStarted:
		return contest.Running
	}
	return contest.Queued
}

// settle works out a grading's state after a change to its shards, and announces any news.
// Nothing is announced for a sealed shard's sake alone, as its timing would tell of the MLPs.
func settle(ctx context.Context, tx store.Tx, grading int64, publicProgress bool) error {
	tally, err := tx.TallyShards(ctx, grading)
	if err != nil {
		return err
	}
	// Sealed shards wait until all the public ones have started.
	if tally.AnyBlocked && tally.PublicStarted {
		if err := tx.Unblock(ctx, grading); err != nil {
			return err
		}
	}
	switch state := stateOf(tally); {
	case state == contest.Failed:
		return fail(ctx, tx, grading, tally.SealedFailure, true)
	case state == contest.Graded:
		err = finish(ctx, tx, grading)
	case state != tally.State:
		err = tx.SetState(ctx, grading, state)
	case !publicProgress:
		return nil
	}
	if err != nil {
		return err
	}
	return Announce(ctx, tx, grading)
}

func finish(ctx context.Context, tx store.Tx, grading int64) error {
	results, err := tx.Scores(ctx, grading)
	if err != nil {
		return err
	}
	var totals store.Totals
	totals.Public, totals.Sealed = ranking.Tallies(results)
	totals.FullScore, _ = ranking.Mean(totals.Public, totals.Sealed)
	if totals.Public.Done > 0 {
		score, _ := ranking.Mean(totals.Public)
		totals.PublicScore = &score
	}
	submission, extensions, err := tx.ExtensionsOf(ctx, grading)
	if err != nil {
		return err
	}
	if len(extensions) > 0 {
		scores := ranking.ScoresOf(results)
		totals.FullScore, totals.TieScores = scores.Score(extensions), scores.TieScores(extensions, submission)
	}
	return tx.SetGraded(ctx, grading, totals)
}

func fail(ctx context.Context, tx store.Tx, grading int64, failure *contest.Failure, sealed bool) error {
	if err := tx.SetFailed(ctx, grading, failure, sealed); err != nil {
		return err
	}
	return Announce(ctx, tx, grading)
}
