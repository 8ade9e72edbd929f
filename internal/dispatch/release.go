package dispatch

import (
	"context"
	"time"

	"graderd/queue"
)

// reoffer is how soon a released shard is offered again, in case NATS has lost the offer.
const reoffer = 2 * time.Second

// releaser returns the step that keeps the next few shards on the work queue.
func (d *Daemon) releaser() func(context.Context) error {
	offered := map[int64]time.Time{}
	return func(ctx context.Context) error {
		tickets, err := d.Store.Release(ctx, d.Config.Grading.MaxFaults)
		if err != nil {
			return err
		}
		earlier := offered
		offered = make(map[int64]time.Time, len(tickets))
		for _, ticket := range tickets {
			at := earlier[ticket.Shard]
			if time.Since(at) > reoffer {
				if err := d.Queue.OfferIn(ctx, queue.Lane{Cores: ticket.Cores, Sealed: ticket.Sealed}, ticket.Shard); err != nil {
					return err
				}
				at = time.Now()
			}
			offered[ticket.Shard] = at
		}
		return nil
	}
}
