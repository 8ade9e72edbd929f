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
	"graderd/internal/grader"
	"graderd/internal/host"
	"graderd/internal/loop"
	"graderd/internal/shards"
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
	leases leases
	grade  func(context.Context, shards.Job, grader.Job, *dispatch.Reservation) (contest.Outcome, error)
	speed  speed
	work   sync.WaitGroup
	doubts int // faults so far; guarded by slots
}

// New makes a Runner that does nothing until Run.
func New(o Options) *Runner {
	r := &Runner{Options: o, slots: newSlots(o.Config.Grading.MLPs == config.Alternate)}
	r.leases.held, r.grade = map[store.Lease]holder{}, r.attempt
	return r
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
	r.slots.update(func() { r.slots.cores, r.slots.memory = r.host.Capacity() })
	r.work.Go(func() { r.watchHealth(ctx) })
	r.takeShards(ctx)
	if err := r.host.Close(); err != nil {
		r.Log.Warn("could not clean up; the next start will", zap.Error(err))
	}
	return nil
}

// takeShards returns when ctx has ended, and all work with it.
func (r *Runner) takeShards(ctx context.Context) {
	defer r.work.Wait()
	repeat := func(what string, step loop.Step) { r.work.Go(func() { loop.Repeat(ctx, r.Log, what, step) }) }
	r.room = dispatch.NewRoom(r.slots.memory, r.slots.cores)
	repeat("renew the leases", loop.Every(min(loop.Poll, r.Config.Grading.Heartbeat()), func(ctx context.Context) error {
		r.leases.renew(ctx, r.Store, r.Config.Grading.LeaseTerm())
		return nil
	}))
	repeat("see which other hosts work", loop.Every(r.Config.Grading.LeaseTerm()/3, r.noteHosts))

	served, looked := map[contest.Lane]bool{}, time.Time{}
	loop.Repeat(ctx, r.Log, "see which shards wait", loop.OnChange(r.Store, func(ctx context.Context) error {
		// A full host looks when a shard ends, and here only for new lanes.
		if r.slots.full() && time.Since(looked) < r.Config.Grading.LeaseTerm()/3 {
			return nil
		}
		looked = time.Now()
		lanes, err := r.noteBacklog(ctx)
		for _, l := range lanes {
			if !served[l.Lane] && l.Cores <= r.slots.cores && r.Config.Grading.Runs(l.Sealed) {
				served[l.Lane] = true
				repeat("take a shard", func(ctx context.Context) error { return r.takeShard(ctx, l.Lane) })
			}
		}
		return err
	}))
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

func (r *Runner) noteBacklog(ctx context.Context) ([]contest.LaneState, error) {
	lanes, draining, err := r.Store.Backlog(ctx, r.Config.Name)
	if err == nil {
		waiting := dispatch.BacklogOf(r.asHost(), lanes)
		r.slots.renew(func() { r.slots.waiting, r.slots.draining = waiting, draining })
	}
	return lanes, err
}

func (r *Runner) noteHosts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	hosts, err := r.Store.WorkingHosts(ctx)
	if err == nil {
		home := dispatch.Hosts(hosts).HomeOf(r.asHost())
		r.slots.update(func() { r.slots.batch.Home = home })
	}
	return err
}
