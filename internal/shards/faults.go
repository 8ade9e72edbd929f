package shards

import (
	"context"
	"errors"
	"fmt"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/store"
)

// A Fault is why an attempt came to nothing, through no fault of the participant's.
type Fault struct {
	Cause  string
	Max    int              // the number of faults that parks a shard
	Detail *contest.Outcome // what was measured all the same
	// Oversized says that the entry keeps to its rulebook, but does not fit the host. The shard is parked at once.
	Oversized bool
}

// after says what becomes of a shard that has had so many earlier faults.
func (f Fault) after(earlier int) (state contest.ShardState, pause time.Duration) {
	pause = time.Second << min(earlier, 8)
	if f.Oversized || earlier+1 >= f.Max {
		return contest.ShardParked, pause
	}
	return contest.ShardWaiting, pause
}

// RecordFault puts a shard back after a pause that doubles each time, or parks it.
func RecordFault(ctx context.Context, s *store.Store, l store.Lease, fault Fault) error {
	return underLease(ctx, s, l, "record a fault of shard", func(tx store.Tx, shard store.LeasedShard) error {
		return recordFault(ctx, tx, shard, fault)
	})
}

func recordFault(ctx context.Context, tx store.Tx, shard store.LeasedShard, fault Fault) error {
	state, pause := fault.after(shard.Faults)
	if err := tx.CountFault(ctx, shard.Shard, fault.Cause, pause, fault.Oversized); err != nil {
		return err
	}
	if err := tx.EndAttempt(ctx, shard.Lease, store.AttemptEnd{Ending: contest.AttemptFault, Cause: fault.Cause, Detail: fault.Detail, State: state}); err != nil {
		return err
	}
	if fault.Oversized {
		if err := parkBehindOversized(ctx, tx, shard, fault.Cause); err != nil {
			return err
		}
	}
	return settle(ctx, tx, shard.Grading, false)
}

// parkBehindOversized parks what would only fail in the same way: the rest of the shard's grading and,
// once the participant is at the limit, all that they have waiting.
func parkBehindOversized(ctx context.Context, tx store.Tx, shard store.LeasedShard, cause string) error {
	if err := tx.ParkSiblings(ctx, siblingsOf(shard), cause); err != nil || shard.Class == contest.RescoreShard {
		return err
	}
	n, err := tx.CountOversized(ctx, shard.Participant)
	if err != nil || n < admission.MaxOversized {
		return err
	}
	untried := fmt.Sprintf("not tried, as %d of the participant's submissions did not fit the host", n)
	parked, err := tx.ParkParticipant(ctx, shard.Participant, shard.Grading, untried)
	if err != nil {
		return err
	}
	for _, grading := range parked {
		if err := settle(ctx, tx, grading, false); err != nil {
			return err
		}
	}
	return nil
}

// ExpireLeases takes shards back from hosts that have gone silent. It takes the lock only if there are any.
func ExpireLeases(ctx context.Context, s *store.Store, maxFaults int) error {
	if expired, err := s.ExpiredLeases(ctx); len(expired) == 0 {
		return err
	}
	return s.Advance(ctx, "take shards back from silent hosts", func(tx store.Tx) error {
		expired, err := tx.ExpiredLeases(ctx)
		if err != nil {
			return err
		}
		for _, lease := range expired {
			shard, err := tx.Leased(ctx, lease)
			if errors.Is(err, store.ErrStale) { // an earlier one has ended its grading
				continue
			}
			if err != nil {
				return err
			}
			if err := recordFault(ctx, tx, shard, Fault{Cause: fmt.Sprintf("host %s stopped answering", shard.Host), Max: maxFaults}); err != nil {
				return err
			}
		}
		return nil
	})
}
