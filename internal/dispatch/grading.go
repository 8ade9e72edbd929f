package dispatch

import (
	"context"
	"errors"
	"sync"

	"go.uber.org/zap"

	"graderd/internal/host"
	"graderd/store"
)

// A gradingHost is a Daemon whose sandbox is open.
type gradingHost struct {
	*Daemon
	host   *host.Host
	work   sync.WaitGroup
	doubts int // faults so far; guarded by slots
}

// grade runs shards until ctx ends.
func (d *Daemon) grade(ctx context.Context) error {
	g := &gradingHost{Daemon: d}
	err := d.insist(ctx, "open the sandbox", func(ctx context.Context) (err error) {
		if g.host, err = d.openHost(ctx); err != nil {
			d.slots.update(func() { d.slots.trouble = err.Error() })
		}
		return err
	})
	if err != nil {
		return err
	}
	d.slots.update(func() { d.slots.cores = len(g.host.Cores) })
	g.work.Go(func() { g.watchHealth(ctx) })

	// Each number of cores that rounds ask for has a queue of its own.
	served := map[int]bool{}
	serve := func(cores int) {
		if !served[cores] && cores <= len(g.host.Cores) {
			served[cores] = true
			g.work.Go(func() {
				d.repeat(ctx, "take a shard", func(ctx context.Context) error { return g.takeShard(ctx, cores) })
			})
		}
	}
	serve(1)
	d.repeat(ctx, "list the rounds", every(d.heartbeat(), func(ctx context.Context) error {
		rounds, err := d.Store.Rounds(ctx)
		for _, round := range rounds {
			serve(round.Cores)
		}
		return err
	}))
	g.work.Wait()
	if err := g.host.Close(); err != nil {
		d.Log.Warn("could not clean up; the next start will", zap.Error(err))
	}
	return nil
}

func (d *Daemon) openHost(ctx context.Context) (*host.Host, error) {
	h, err := host.Open(ctx, d.Config, d.Log)
	if err != nil {
		return nil, err
	}
	if err := d.obtainImage(ctx, h); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// takeShard starts at most one shard. From the claim on, its lease in PostgreSQL keeps it safe.
func (g *gradingHost) takeShard(ctx context.Context, cores int) error {
	if err := g.slots.await(ctx, cores); err != nil {
		return err
	}
	shard, offer, err := g.Queue.NextOffer(ctx, cores)
	if offer == nil {
		return err
	}
	if _, trouble := g.slots.state(); trouble != "" || ctx.Err() != nil {
		offer.Later(0)
		return nil
	}
	// A claim that is interrupted may yet be committed, and would then wait out its lease.
	claiming, cancel := outlast(ctx)
	defer cancel()
	claim, err := g.Store.ClaimShard(claiming, shard, g.Config.Name, g.lease())
	if err != nil && !errors.Is(err, store.ErrStale) {
		offer.Later(poll)
		if errors.Is(err, store.ErrElsewhere) {
			return nil
		}
		return err
	}
	offer.Ack()
	if err == nil {
		g.slots.add(cores, 1)
		g.work.Go(func() {
			defer g.slots.add(cores, -1)
			g.runClaim(ctx, claim)
		})
	}
	return nil
}

// outlast returns a context that ends a farewell later than ctx does.
func outlast(ctx context.Context) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		pause(longer, farewell)
		cancel()
	})
	return longer, func() { stop(); cancel() }
}
