package runner

import (
	"context"

	"graderd/internal/loop"
	"graderd/internal/shards"
	"graderd/queue"
	"graderd/store"
)

// Offerer returns the step that takes shards back from silent hosts, and makes the work queue hold the tickets that are due.
func Offerer(s *store.Store, q *queue.Queue, maxFaults int) loop.Step {
	return func(ctx context.Context) error {
		if err := shards.ExpireLeases(ctx, s, maxFaults); err != nil {
			return err
		}
		return q.SetOffers(ctx, func() (offers []queue.Offer, err error) {
			tickets, err := shards.Tickets(ctx, s)
			for _, ticket := range tickets {
				offers = append(offers, queue.Offer{Lane: queue.Lane(ticket.Lane), Shard: ticket.Shard})
			}
			return offers, err
		})
	}
}
