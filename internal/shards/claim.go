package shards

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// mostTickets is how many a lane has out at once. Those that are used are soon replaced.
const mostTickets = 64

// Tickets lists one for every slot of the hosts, up to mostTickets.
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
		heads, err := s.FirstReady(ctx, l.Lane, min(mostTickets, dispatch.Hosts(hosts).Slots(l.Lane)))
		if err != nil {
			return nil, err
		}
		for _, shard := range heads {
			tickets = append(tickets, Ticket{l.Lane, shard})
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

// How many shards of each class a claim looks at.
const near, far = 32, 1000

// errFurther means that none of the shards that were looked at suits, but a later one may.
var errFurther = fmt.Errorf("%w at the head of the queue", ErrNone)

// Claim starts an attempt at the shard that dispatch chooses.
// A shard whose job cannot be read has a fault like any other, so that it is parked in the end and holds nobody up.
func Claim(ctx context.Context, s *store.Store, by Claimant) (job Job, err error) {
	shard, need, err := start(ctx, s, by, near)
	// A long look takes the lock only if it will find something.
	if errors.Is(err, errFurther) {
		if _, _, err = choose(ctx, s.Queries, by.Request, far); err == nil {
			shard, need, err = start(ctx, s, by, far)
		}
	}
	if err != nil {
		return job, err
	}
	job = Job{Lease: shard.Lease, Span: shard.Span, Need: need}
	if unreadable := job.load(ctx, s, shard.Grading); unreadable != nil {
		err := RecordFault(ctx, s, job.Lease, Fault{Cause: "read the shard's job: " + unreadable.Error(), Max: by.MaxFaults})
		if err == nil || errors.Is(err, store.ErrStale) {
			err = ErrNone
		}
		return Job{}, err
	}
	return job, nil
}

func start(ctx context.Context, s *store.Store, by Claimant, limit int) (shard store.LeasedShard, need dispatch.Need, err error) {
	err = s.Advance(ctx, "claim a shard", func(tx store.Tx) error {
		chosen, lanes, err := choose(ctx, tx.Queries, by.Request, limit)
		if err != nil {
			return err
		}
		need = dispatch.NeedOf(chosen)
		if shard, err = tx.StartAttempt(ctx, chosen.ID, by.Host.Name, by.Term, lanes); err != nil {
			return err
		}
		return settle(ctx, tx, shard.Grading, false)
	})
	return shard, need, err
}

// choose also gives the lanes as they are once the shard has started.
func choose(ctx context.Context, db store.Queries, r dispatch.Request, limit int) (chosen contest.ReadyShard, lanes []contest.LaneState, err error) {
	view, err := db.QueueFor(ctx, r.Host.Name, r.Lane, limit)
	if view.Draining || err != nil {
		return chosen, nil, cmp.Or(err, ErrNone)
	}
	q := dispatch.Queue{Lanes: view.Lanes, Hosts: view.Hosts, Heads: view.Heads}
	chosen, found := dispatch.Choose(r, q)
	switch {
	case found:
		return chosen, q.Started(r.Lane, chosen.Class), nil
	case len(q.Heads) < limit || r.TrialsOnly || r.Memory.Free < 0 || len(r.Classes(q.Lanes)) == 0:
		return chosen, nil, ErrNone
	}
	return chosen, nil, errFurther
}

func (j *Job) load(ctx context.Context, s *store.Store, grading int64) (err error) {
	if j.Grading, err = s.Grading(ctx, grading); err != nil {
		return err
	}
	suite, err := s.SpanOfSuite(ctx, j.Grading.Round, j.Span)
	for _, position := range slices.Sorted(maps.Keys(suite)) {
		j.MLPs = append(j.MLPs, suite[position])
	}
	return err
}
