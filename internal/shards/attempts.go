package shards

import (
	"context"
	"fmt"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// underLease runs a change to a shard, unless the lease is stale.
func underLease(ctx context.Context, s *store.Store, l store.Lease, what string, change func(store.Tx, store.LeasedShard) error) error {
	return s.Advance(ctx, fmt.Sprint(what, " ", l.Shard), func(tx store.Tx) error {
		shard, err := tx.Leased(ctx, l)
		if err != nil {
			return err
		}
		return change(tx, shard)
	})
}

// siblingsOf are the shards that may learn from one. What a sealed shard does must never show in a public one.
func siblingsOf(shard store.LeasedShard) store.Siblings {
	return store.Siblings{Grading: shard.Grading, OnlySealed: shard.Sealed}
}

// A Finished is the outcome of a shard, ready to be recorded.
type Finished struct {
	lease   store.Lease
	outcome contest.Outcome
	results *store.NewResults
}

// Finish does what is too slow to do under the lock.
func Finish(ctx context.Context, s *store.Store, l store.Lease, outcome contest.Outcome) (Finished, error) {
	shard, err := s.Leased(ctx, l)
	if err != nil || outcome.Failure != nil {
		return Finished{lease: l, outcome: outcome}, err
	}
	if outcome.Results = slices.Clone(outcome.Results); len(outcome.Results) != shard.Count {
		return Finished{}, fmt.Errorf("shard %d has %d MLPs, but %d results", shard.Shard, shard.Count, len(outcome.Results))
	}
	g, err := s.Grading(ctx, shard.Grading)
	if err != nil {
		return Finished{}, err
	}
	for i, position := range shard.Positions(g.Round.Dropped()) {
		r := &outcome.Results[i]
		if r.Position != position {
			return Finished{}, fmt.Errorf("shard %d has a result of MLP %d in place of %d", shard.Shard, r.Position, position)
		}
		if r.Sealed = shard.Sealed; shard.Class == contest.TrialShard {
			r.Measurement.Prediction = nil // nothing judges a trial again
		}
	}
	results, err := s.PrepareResults(ctx, shard.Grading, outcome.Results)
	return Finished{l, outcome, results}, err
}

// Record stores a shard's results, or the failure of its submission, with the events that follow. It returns the shard's grading.
func (f Finished) Record(ctx context.Context, tx store.Tx) (grading int64, err error) {
	l, outcome := f.lease, f.outcome
	shard, err := tx.Leased(ctx, l)
	if err != nil {
		return 0, err
	}
	if shard.Class == contest.LiveShard && shard.Turn > shard.LaneTurn {
		if err := tx.SetLaneTurn(ctx, shard.Cores, shard.Turn); err != nil {
			return 0, err
		}
	}
	detail := outcome
	detail.Results = nil
	if err := tx.EndAttempt(ctx, l, store.AttemptEnd{Ending: contest.AttemptDone, Detail: &detail, State: contest.ShardDone}); err != nil {
		return 0, err
	}
	// A sealed shard's failure is withheld from the participant, so it waits: a public one may fail too, and say why.
	switch {
	case outcome.Failure == nil:
		if err := tx.AddResults(ctx, f.results); err != nil {
			return 0, err
		}
	case !shard.Sealed:
		return shard.Grading, fail(ctx, tx, shard.Grading, outcome.Failure, false)
	}
	return shard.Grading, settle(ctx, tx, shard.Grading, !shard.Sealed)
}

// HandBack gives up a shard that another host can start at once.
func HandBack(ctx context.Context, s *store.Store, l store.Lease) error {
	return underLease(ctx, s, l, "hand back shard", func(tx store.Tx, _ store.LeasedShard) error {
		return tx.EndAttempt(ctx, l, store.AttemptEnd{Ending: contest.AttemptHandedBack, State: contest.ShardWaiting})
	})
}

// HandBackCrowded is HandBack for a shard that was killed beside others, after so many MLPs.
func HandBackCrowded(ctx context.Context, s *store.Store, l store.Lease, done int) error {
	return underLease(ctx, s, l, "hand back shard", func(tx store.Tx, shard store.LeasedShard) error {
		if err := tx.ForgetMemory(ctx, siblingsOf(shard), l.Shard, done); err != nil {
			return err
		}
		return tx.EndAttempt(ctx, l, store.AttemptEnd{Ending: contest.AttemptHandedBack, Cause: contest.ErrHostMemory.Error(), State: contest.ShardWaiting})
	})
}

// LearnMemory raises what the unfinished shards of a running one's grading are expected to need.
func LearnMemory(ctx context.Context, s *store.Store, l store.Lease, bytes int64) error {
	if shard, err := s.Leased(ctx, l); err != nil || shard.Memory >= bytes { // a sibling has said so already
		return err
	}
	return underLease(ctx, s, l, "note the memory of shard", func(tx store.Tx, shard store.LeasedShard) error {
		return tx.RaiseMemory(ctx, siblingsOf(shard), bytes)
	})
}
