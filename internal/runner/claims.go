package runner

import (
	"context"
	"errors"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/loop"
	"graderd/internal/shards"
	"graderd/queue"
)

// takeShard starts at most one shard. From the claim on, its lease in PostgreSQL keeps it safe.
func (r *Runner) takeShard(ctx context.Context, lane contest.Lane) error {
	if err := r.slots.await(ctx, lane); err != nil {
		return err
	}
	named, ticket, err := r.Queue.NextOffer(ctx, queue.Lane(lane))
	if ticket == nil {
		return err
	}
	var slot *slot
	if ctx.Err() == nil {
		slot = r.slots.take(lane)
	}
	if slot == nil {
		ticket.Later(0)
		return nil
	}

	// A claim that is interrupted may yet be committed, and would then wait out its lease.
	claiming, cancel := loop.Outlast(ctx)
	defer cancel()
	claiming, cancel = context.WithTimeout(claiming, loop.CallTimeout)
	defer cancel()
	fresh := ticket.Count == 1
	job, err := shards.Claim(claiming, r.Store, r.claimant(slot, fresh))
	claimed := err == nil
	if claimed {
		r.start(ctx, slot, job)
	} else {
		r.slots.free(slot)
	}

	stillGood := false
	if errors.Is(err, shards.ErrNone) || claimed && job.Shard != named {
		stillGood, err = r.Store.IsReady(claiming, lane, named)
	}
	switch {
	case err != nil:
		ticket.Later(loop.Poll)
	case !stillGood:
		ticket.Ack()
	default:
		ticket.Later(0)
		if !claimed && !fresh {
			r.slots.awaitNews(ctx, slot)
		}
	}
	return err
}

// claimant does not wait for memory on a ticket's first delivery, so that a host with more of it gets its chance.
func (r *Runner) claimant(slot *slot, fresh bool) shards.Claimant {
	free, waiting := r.room.Free()
	memory := dispatch.Memory{Free: free, MayWait: !fresh && !waiting, TrialMayWait: !fresh && (!waiting || r.room.MayPass())}
	return shards.Claimant{
		Request:   dispatch.Request{Host: r.asHost(), Lane: slot.Lane, TrialsOnly: slot.trialsOnly, Memory: memory},
		Term:      r.Config.Grading.LeaseTerm(),
		MaxFaults: r.Config.Grading.MaxFaults,
	}
}

func (r *Runner) asHost() contest.Host {
	index, _ := r.speed.latest()
	return contest.Host{Name: r.Config.Name, Cores: r.slots.cores, MLPs: r.Config.Grading.MLPs, Speed: index}
}

func (r *Runner) start(ctx context.Context, slot *slot, job shards.Job) {
	reserve := r.room.Reserve
	if job.Grading.Submission.Trial {
		reserve = r.room.ReserveFirst
	}
	r.slots.update(func() { slot.memory = reserve(job.Need.Bytes) })
	r.work.Go(func() {
		defer r.slots.free(slot)
		r.runClaim(ctx, job, slot.memory)
		looking, cancel := context.WithTimeout(ctx, loop.Farewell)
		defer cancel()
		_, _ = r.noteBacklog(looking) // or else the next poll does
	})
}
