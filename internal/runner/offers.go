package runner

import (
	"context"
	"time"

	"graderd/internal/loop"
	"graderd/internal/shards"
	"graderd/queue"
	"graderd/store"
)

// reoffer is how soon a ticket is published again, in case NATS has lost it.
const reoffer = 2 * time.Second

// Offerer returns the step that takes shards back from silent hosts, and keeps tickets on the work queue.
func Offerer(s *store.Store, q *queue.Queue, maxFaults int) loop.Step {
	published := map[int64]time.Time{}
	return func(ctx context.Context) error {
		if err := shards.ExpireLeases(ctx, s, maxFaults); err != nil {
			return err
		}
		tickets, err := shards.Tickets(ctx, s)
		if err != nil {
			return err
		}
		earlier := published
		published = make(map[int64]time.Time, len(tickets))
		for _, ticket := range tickets {
			at := earlier[ticket.Shard]
			if time.Since(at) > reoffer {
				if err := q.Offer(ctx, queue.Lane(ticket.Lane), ticket.Shard); err != nil {
					return err
				}
				at = time.Now()
			}
			published[ticket.Shard] = at
		}
		return nil
	}
}
