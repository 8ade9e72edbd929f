package runner

import (
	"context"
	"time"

	"graderd/internal/loop"
	"graderd/queue"
	"graderd/store"
)

// reoffer is how soon a shard is offered again, in case NATS has lost the offer.
const reoffer = 2 * time.Second

// Offerer returns the step that keeps the next few shards on the work queue.
func Offerer(s *store.Store, q *queue.Queue, maxFaults int) loop.Step {
	offered := map[int64]time.Time{}
	return func(ctx context.Context) error {
		tickets, err := s.Offer(ctx, maxFaults)
		if err != nil {
			return err
		}
		earlier := offered
		offered = make(map[int64]time.Time, len(tickets))
		for _, ticket := range tickets {
			at := earlier[ticket.Shard]
			if time.Since(at) > reoffer {
				if err := q.Offer(ctx, queue.Lane{Cores: ticket.Cores, Sealed: ticket.Sealed}, ticket.Shard); err != nil {
					return err
				}
				at = time.Now()
			}
			offered[ticket.Shard] = at
		}
		return nil
	}
}
