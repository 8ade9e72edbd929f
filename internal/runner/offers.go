package runner

import (
	"context"

	"graderd/internal/loop"
	"graderd/internal/shards"
	"graderd/queue"
	"graderd/store"
)

// Offerer returns the step that makes the work queue hold the tickets that are due.
func Offerer(s *store.Store, q *queue.Queue) loop.Step {
	return func(ctx context.Context) error {
		return q.SetOffers(ctx, func() (offers []queue.Offer, err error) {
			tickets, err := shards.Tickets(ctx, s)
			for _, ticket := range tickets {
				offers = append(offers, queue.Offer{Lane: queue.Lane(ticket.Lane), Shard: ticket.Shard})
			}
			return offers, err
		})
	}
}
