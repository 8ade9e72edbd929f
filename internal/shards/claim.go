package shards

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/store"
)

// A Ticket tells the hosts that a lane has work. It is good for as long as its shard is ready, but a claim may pick any other.
type Ticket struct {
	contest.Lane
	Shard int64
}

// Tickets lists enough for every slot of the hosts.
func Tickets(ctx context.Context, s *store.Store) (tickets []Ticket, err error) {
	hosts, err := s.WorkingHosts(ctx)
	if err != nil {
		return nil, err
	}
	lanes, err := s.Lanes(ctx)
	if err != nil {
		return nil, err
	}
	for _, l := range lanes {
		if len(l.Ready) == 0 {
			continue
		}
		heads, err := s.Heads(ctx, l.Lane, dispatch.Hosts(hosts).Slots(l.Lane))
		if err != nil {
			return nil, err
		}
		for _, shard := range heads {
			tickets = append(tickets, Ticket{l.Lane, shard.ID})
		}
	}
	return tickets, nil
}

// ErrNone means that no shard suits a host's request.
var ErrNone = errors.New("no shard suits")

// A Claimant is a host that asks for a shard. It must renew its lease within each Term.
type Claimant struct {
	dispatch.Request
	Term time.Duration
	// MaxFaults is the number of faults that parks a shard.
	MaxFaults int
}

// A Job is a Lease and what to run under it.
type Job struct {
	store.Lease
	Grading contest.Grading
	Span    contest.Span
	MLPs    []contest.MLP
	Need    dispatch.Need
}

// Claim starts an attempt at the shard that dispatch chooses.
// A shard whose job cannot be read has a fault like any other, so that it is parked in the end and holds nobody up.
func Claim(ctx context.Context, s *store.Store, by Claimant) (job Job, err error) {
	var unreadable error
	err = s.Change(ctx, "claim a shard", func(tx store.Tx) error {
		chosen, err := choose(ctx, tx, by.Request)
		if err != nil {
			return err
		}
		job.Need = dispatch.NeedOf(chosen)
		if job.Lease, err = tx.StartAttempt(ctx, chosen.ID, by.Host.Name, by.Term); err != nil {
			return err
		}
		shard, err := tx.Leased(ctx, job.Lease)
		if err != nil {
			return err
		}
		if err := settle(ctx, tx, shard.Grading, false); err != nil {
			return err
		}
		if unreadable = tx.Try(ctx, func() error { return job.load(ctx, tx, shard) }); unreadable != nil {
			return recordFault(ctx, tx, shard, Fault{Cause: "read the shard's job: " + unreadable.Error(), Max: by.MaxFaults})
		}
		return nil
	})
	if err == nil && unreadable != nil {
		return Job{}, ErrNone
	}
	return job, err
}

// choose looks past the shards that do not suit, but only so far, as every host waits meanwhile.
func choose(ctx context.Context, tx store.Tx, r dispatch.Request) (chosen contest.ReadyShard, err error) {
	const near, far = 32, 1000
	if draining, err := tx.Draining(ctx, r.Host.Name); draining || err != nil {
		return chosen, cmp.Or(err, ErrNone)
	}
	var q dispatch.Queue
	if q.Hosts, err = tx.WorkingHosts(ctx); err != nil {
		return chosen, err
	}
	if q.Lanes, err = tx.Lanes(ctx); err != nil {
		return chosen, err
	}
	if len(r.Classes(q.Lanes)) == 0 {
		return chosen, ErrNone
	}
	for _, limit := range []int{near, far} {
		if q.Heads, err = tx.Heads(ctx, r.Lane, limit); err != nil {
			return chosen, err
		}
		if chosen, found := dispatch.Choose(r, q); found {
			return chosen, tx.SetLaneCounts(ctx, q.Started(r.Lane, chosen.Class))
		}
		if len(q.Heads) < limit || r.TrialsOnly || r.Memory.Free < 0 {
			break
		}
	}
	return chosen, ErrNone
}

func (j *Job) load(ctx context.Context, tx store.Tx, shard store.LeasedShard) (err error) {
	j.Span = shard.Span
	if j.Grading, err = tx.Grading(ctx, shard.Grading); err != nil {
		return err
	}
	suite, err := tx.SpanOfSuite(ctx, j.Grading.Round, j.Span)
	for _, position := range slices.Sorted(maps.Keys(suite)) {
		j.MLPs = append(j.MLPs, suite[position])
	}
	return err
}
