package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"graderd/internal/embedded"
	"graderd/internal/loop"
	"graderd/internal/sharing"
)

const (
	// probeLife is how long a probe's result stands, and so the shortest time between two probes.
	probeLife = time.Second
	// writeTimeout ends a probe while whoever asked for it still waits to hear what failed.
	writeTimeout    = probeTimeout - 500*time.Millisecond
	cacheProbeBytes = 16 << 10
)

// A probe tries something only when asked, and once at a time, however many ask.
type probe struct {
	try     func(context.Context) error
	running singleflight.Group
	ended   time.Time // of the last probe; like err, used only inside running
	err     error
}

func (w *probe) result(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return fmt.Errorf("a check has not ended: %w", ctx.Err())
	case shared := <-w.running.DoChan("", func() (any, error) {
		if time.Since(w.ended) >= probeLife {
			// Others share the result, so it must not depend on this caller's patience.
			probing, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
			defer cancel()
			w.err = w.try(probing)
			w.ended = time.Now()
		}
		return nil, w.err
	}):
		return shared.Err
	}
}

// probeWrites writes a little to each place where the daemon keeps things.
func (d *Daemon) probeWrites(ctx context.Context) error {
	var postgres, nats error
	var others sync.WaitGroup
	others.Go(func() { postgres = d.Store.ProbeWrite(ctx) })
	others.Go(func() { nats = d.Queue.ProbeWrite(ctx) })
	cache := embedded.ProbeWrite(d.Config.CacheDir, cacheProbeBytes)
	others.Wait()
	return errors.Join(postgres, nats, cache)
}

// probeWeights keeps the last finding through an outage.
func (d *Daemon) probeWeights(ctx context.Context) error {
	err := d.files.RequireWeights(ctx)
	switch {
	case err == nil:
		d.lacking.Store(nil)
	case errors.Is(err, sharing.ErrLacksWeights):
		d.lacking.Store(new(err.Error()))
	}
	return err
}

// whileWritable holds a step back, once it has failed, until writes work. It is for a step whose tries are counted.
func (d *Daemon) whileWritable(step loop.Step) loop.Step {
	var failure error
	return func(ctx context.Context) error {
		if failure != nil {
			if err := d.writes.result(ctx); err != nil {
				return err
			}
		}
		failure = step(ctx)
		return failure
	}
}
