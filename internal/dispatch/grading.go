package dispatch

import (
	"context"
	"errors"
	"sync"

	"go.uber.org/zap"

	"graderd/internal/host"
	"graderd/queue"
	"graderd/sandbox"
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

	if g.slots.alternate {
		g.work.Go(func() { d.repeat(ctx, "see which shards wait", d.onChange(g.noteBacklog)) })
	}

	// Each number of cores that rounds ask for has two lanes, one for each kind of shard.
	served := map[queue.Lane]bool{}
	serve := func(cores int) {
		for _, lane := range []queue.Lane{{Cores: cores}, {Cores: cores, Sealed: true}} {
			if !served[lane] && cores <= len(g.host.Cores) && d.Config.Grading.Runs(lane.Sealed) {
				served[lane] = true
				g.work.Go(func() {
					d.repeat(ctx, "take a shard", func(ctx context.Context) error { return g.takeShard(ctx, lane) })
				})
			}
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
	err := host.EnsureImage(ctx, d.Config, func(image sandbox.Image, why error) error {
		if errors.Is(why, sandbox.ErrDamagedImage) {
			d.Log.Warn("replacing the runtime image", zap.Error(why))
		}
		return d.obtainImage(ctx, image)
	})
	if err != nil {
		return nil, err
	}
	return host.Open(ctx, d.Config, d.Log)
}

func (g *gradingHost) noteBacklog(ctx context.Context) error {
	waiting, err := g.Store.Offered(ctx, len(g.host.Cores))
	if err == nil {
		g.slots.update(func() { g.slots.waiting = waiting })
	}
	return err
}

// takeShard starts at most one shard. From the claim on, its lease in PostgreSQL keeps it safe.
func (g *gradingHost) takeShard(ctx context.Context, lane queue.Lane) error {
	if err := g.slots.await(ctx, lane); err != nil {
		return err
	}
	shard, offer, err := g.Queue.NextOfferIn(ctx, lane)
	if offer == nil {
		return err
	}
	var free func()
	if ctx.Err() == nil {
		free = g.slots.take(lane)
	}
	if free == nil {
		offer.Later(0)
		return nil
	}
	// A claim that is interrupted may yet be committed, and would then wait out its lease.
	claiming, cancel := outlast(ctx)
	defer cancel()
	claim, err := g.Store.ClaimTicket(claiming, store.Ticket{Shard: shard, Cores: lane.Cores, Sealed: lane.Sealed}, g.Config.Name, g.lease())
	if err == nil {
		offer.Ack()
		g.work.Go(func() {
			defer free()
			g.runClaim(ctx, claim)
		})
		return nil
	}
	free()
	if errors.Is(err, store.ErrOtherKind) {
		err = g.Queue.OfferIn(ctx, queue.Lane{Cores: lane.Cores, Sealed: !lane.Sealed}, shard)
	}
	if err == nil || errors.Is(err, store.ErrStale) {
		offer.Ack()
		return nil
	}
	offer.Later(poll)
	if errors.Is(err, store.ErrElsewhere) {
		return nil
	}
	return err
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
