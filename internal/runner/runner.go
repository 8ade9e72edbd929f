// Package runner takes shards off the work queue, runs them in this host's slots under a lease, and commits how they ended.
package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/host"
	"graderd/internal/loop"
	"graderd/internal/sharing"
	"graderd/metering"
	"graderd/queue"
	"graderd/sandbox"
	"graderd/store"
)

// Options are what a Runner works with.
type Options struct {
	Config config.Config
	Store  *store.Store
	Queue  *queue.Queue
	Files  sharing.Files
	Log    *zap.Logger
	// Announce tells the other hosts of a change in what Describe says.
	Announce loop.Step
	Count    func(ending contest.Ending, took time.Duration)
}

// A Runner is the part of a daemon that grades.
type Runner struct {
	Options
	slots  *slots
	host   *host.Host     // set by Run
	room   *dispatch.Room // likewise
	speed  speed
	work   sync.WaitGroup
	doubts int // faults so far; guarded by slots
}

// New makes a Runner that does nothing until Run.
func New(o Options) *Runner {
	return &Runner{Options: o, slots: newSlots(o.Config.Grading.MLPs == config.Alternate)}
}

// Describe fills in what a host says of its grading.
func (r *Runner) Describe(h contest.Host) contest.Host {
	h.MLPs, h.Warning, h.CPU = r.Config.Grading.MLPs, r.Warning(), metering.CPUName()
	h.Speed, _ = r.speed.latest()
	r.slots.mu.Lock()
	defer r.slots.mu.Unlock()
	h.Cores, h.Memory, h.Trouble = r.slots.cores, r.slots.memory, r.slots.trouble
	return h
}

// Warning is what an operator should know of the host, though it takes work.
func (r *Runner) Warning() string {
	r.slots.mu.Lock()
	defer r.slots.mu.Unlock()
	return r.slots.warning
}

// Run grades until ctx ends.
func (r *Runner) Run(ctx context.Context) error {
	err := loop.Insist(ctx, r.Log, "open the sandbox", func(ctx context.Context) (err error) {
		if r.host, err = r.openHost(ctx); err != nil {
			r.slots.update(func() { r.slots.trouble = err.Error() })
		}
		return err
	})
	if err != nil {
		return err
	}
	r.room = dispatch.NewRoom(r.host.Runtime.Memory(), len(r.host.Cores))
	r.slots.update(func() { r.slots.cores, r.slots.memory = r.host.Capacity() })
	r.work.Go(func() { r.watchHealth(ctx) })

	r.work.Go(func() { loop.Repeat(ctx, r.Log, "see which shards wait", loop.OnChange(r.Store, r.noteBacklog)) })

	// Each number of cores that rounds ask for has two lanes, one for each kind of shard.
	served := map[contest.Lane]bool{}
	serve := func(cores int) {
		for _, lane := range []contest.Lane{{Cores: cores}, {Cores: cores, Sealed: true}} {
			if !served[lane] && cores <= len(r.host.Cores) && r.Config.Grading.Runs(lane.Sealed) {
				served[lane] = true
				r.work.Go(func() {
					loop.Repeat(ctx, r.Log, "take a shard", func(ctx context.Context) error { return r.takeShard(ctx, lane) })
				})
			}
		}
	}
	serve(1)
	loop.Repeat(ctx, r.Log, "list the rounds", loop.Every(r.Config.Grading.Heartbeat(), func(ctx context.Context) error {
		rounds, err := r.Store.Rounds(ctx)
		for _, round := range rounds {
			serve(round.Cores)
		}
		return err
	}))
	r.work.Wait()
	if err := r.host.Close(); err != nil {
		r.Log.Warn("could not clean up; the next start will", zap.Error(err))
	}
	return nil
}

func (r *Runner) openHost(ctx context.Context) (*host.Host, error) {
	err := host.EnsureImage(ctx, r.Config, func(image sandbox.Image, why error) error {
		if errors.Is(why, sandbox.ErrDamagedImage) {
			r.Log.Warn("replacing the runtime image", zap.Error(why))
		}
		return r.Files.ObtainImage(ctx, image)
	})
	if err != nil {
		return nil, err
	}
	return host.OpenForDaemon(ctx, r.Config, r.Log)
}

func (r *Runner) noteBacklog(ctx context.Context) error {
	lanes, err := r.Store.Lanes(ctx)
	if err != nil {
		return err
	}
	draining, err := r.Store.Draining(ctx, r.Config.Name)
	if err != nil {
		return err
	}
	hosts, err := r.Store.WorkingHosts(ctx)
	if err != nil {
		return err
	}
	self := r.asHost()
	r.slots.renew(func() {
		r.slots.waiting, r.slots.draining, r.slots.batch.Home = dispatch.BacklogOf(self, lanes), draining, dispatch.Hosts(hosts).HomeOf(self)
	})
	return nil
}
