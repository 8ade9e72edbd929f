package runner

import (
	"context"
	"errors"

	"graderd/internal/loop"
	"graderd/queue"
	"graderd/store"
)

// takeShard starts at most one shard. From the claim on, its lease in PostgreSQL keeps it safe.
func (r *Runner) takeShard(ctx context.Context, lane queue.Lane) error {
	if err := r.slots.await(ctx, lane); err != nil {
		return err
	}
	shard, offer, err := r.Queue.NextOffer(ctx, lane)
	if offer == nil {
		return err
	}
	var slot *taken
	if ctx.Err() == nil {
		slot = r.slots.take(lane)
	}
	if slot == nil {
		offer.Later(0)
		return nil
	}
	// A shard that does not fit here is first left to the other hosts once.
	free, waiting := r.room.Free()
	fresh := offer.Count == 1
	room := store.Room{Free: free, MayWait: !waiting && !fresh, TrialMayWait: (!waiting || r.room.MayPass()) && !fresh, TrialsOnly: slot.trialsOnly}
	// A claim that is interrupted may yet be committed, and would then wait out its lease.
	claiming, cancel := loop.Outlast(ctx)
	defer cancel()
	ticket := store.Ticket{Shard: shard, Cores: lane.Cores, Sealed: lane.Sealed}
	claim, err := r.Store.Claim(claiming, ticket, store.Claimant{Host: r.Config.Name, Term: r.Config.Grading.LeaseTerm(), Room: room, MaxFaults: r.Config.Grading.MaxFaults})
	if err == nil {
		if claim.Shard == shard {
			offer.Ack()
		} else {
			offer.Later(0)
		}
		join := r.room.Join
		if claim.Grading.Submission.Trial {
			join = r.room.JoinFirst
		}
		r.slots.update(func() { slot.memory = join(claim.Need.Bytes) })
		r.work.Go(func() {
			defer r.slots.free(slot)
			r.runClaim(ctx, claim, slot.memory)
		})
		return nil
	}
	r.slots.free(slot)
	switch {
	case errors.Is(err, store.ErrStale):
		offer.Ack()
	case errors.Is(err, store.ErrNoRoom):
		if offer.Later(0); !fresh {
			r.slots.awaitNews(ctx, slot)
		}
	case errors.Is(err, store.ErrElsewhere):
		offer.Later(loop.Poll)
	default:
		offer.Later(loop.Poll)
		return err
	}
	return nil
}
