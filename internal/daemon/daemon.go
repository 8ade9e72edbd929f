// Package daemon starts a host's loops, and knows its health. The work is in packages intake, runner and outbox.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"graderd/internal/admission"
	"graderd/internal/blob"
	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/intake"
	"graderd/internal/loop"
	"graderd/internal/runner"
	"graderd/internal/shards"
	"graderd/internal/sharing"
	"graderd/queue"
	"graderd/store"
)

// Options are what a Daemon works with.
type Options struct {
	Config  config.Config // with HTTP.PublicURL set
	Version string
	Store   *store.Store
	Queue   *queue.Queue
	Files   *filecache.Cache
	Log     *zap.Logger
}

// A Daemon is one `graderd serve`.
type Daemon struct {
	Options
	files   sharing.Files
	runner  *runner.Runner
	metrics *metrics
	writes  probe
	weights probe
	lacking atomic.Pointer[string] // what weights last found missing, if anything
}

// New makes a Daemon that does nothing until Run.
func New(o Options) *Daemon {
	d := &Daemon{Options: o, files: sharing.Files{Cache: o.Files, Shared: blob.Shared{Store: o.Store, Queue: o.Queue}, Config: o.Config, Log: o.Log}}
	d.metrics, d.writes.try, d.weights.try = newMetrics(d), d.probeWrites, d.probeWeights
	d.runner = runner.New(runner.Options{
		Config: o.Config, Store: o.Store, Queue: o.Queue, Files: d.files, Log: o.Log,
		Announce: d.announce, Count: d.metrics.countAttempt,
	})
	return d
}

// Intake is how this host takes submissions in.
func (d *Daemon) Intake() intake.Intake {
	return intake.Intake{Store: d.Store, Quotas: admission.Quotas{Submissions: d.Config.Serving.DailyQuota, Trials: d.Config.Serving.DailyTrials}, TempDir: d.Config.CacheDir}
}

// Run works until ctx ends, and then hands back what it has not finished.
// It returns early only with a refusal of its settings or of the database's schema.
func (d *Daemon) Run(ctx context.Context) error {
	if err := loop.Insist(ctx, d.Log, "bring the schema up to date", d.Store.Migrate); err != nil {
		return unlessStopped(ctx, err)
	}
	if err := loop.Insist(ctx, d.Log, "prepare NATS", d.Queue.Prepare); err != nil {
		return unlessStopped(ctx, err)
	}
	if err := loop.Insist(ctx, d.Log, "end this host's drain", func(ctx context.Context) error { return shards.Restarted(ctx, d.Store, d.Config.Name) }); err != nil {
		return unlessStopped(ctx, err)
	}
	group, running := errgroup.WithContext(ctx)
	var loops sync.WaitGroup
	start := func(what string, step loop.Step) {
		loops.Go(func() { loop.Repeat(running, d.Log, what, step) })
	}
	start("say that this host is alive", loop.Every(d.Config.Grading.Heartbeat(), d.announce))
	start("restore lost files", loop.Every(d.Config.Grading.LeaseTerm(), d.files.Restore))
	start("forget erased submissions", loop.Every(d.Config.Grading.LeaseTerm(), d.files.Forgetter()))
	start("share the added versions of flopscope", loop.Every(d.Config.Grading.LeaseTerm(), d.files.ShareRuntimes))
	if d.Config.Serving.Enabled {
		// Hosts that only grade do not listen, or each shard would wake the whole fleet.
		loops.Go(func() { d.Store.Listen(running) })
		d.startIntake(start)
		d.startQueue(start)
		d.startOutbox(start)
	}
	if d.Config.Grading.Enabled {
		start("look for the rounds' weights", loop.Every(d.Config.Grading.LeaseTerm(), d.weights.result))
		group.Go(func() error { return d.runner.Run(running) })
	} else {
		d.Log.Info("ready")
	}
	<-running.Done()
	err := group.Wait()
	loops.Wait()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), loop.Farewell)
	defer cancel()
	_ = d.Store.SetHost(leaving, d.describe(), 0) // or else its lease runs out
	return unlessStopped(ctx, err)
}

// Ready says why the host does not do its jobs, if it does not.
func (d *Daemon) Ready(ctx context.Context) error {
	err := d.writes.result(ctx)
	if err == nil && d.Config.Grading.Enabled {
		err = d.weights.result(ctx)
	}
	if trouble := d.describe().Trouble; trouble != "" {
		err = errors.Join(err, errors.New("takes no work: "+trouble))
	}
	return err
}

func (d *Daemon) describe() contest.Host {
	h := contest.Host{Name: d.Config.Name, Version: d.Version, Serving: d.Config.Serving.Enabled, Bucket: d.Config.Storage.URL}
	if d.Config.Grading.Enabled {
		h = d.runner.Describe(h)
	}
	if lacking := d.lacking.Load(); lacking != nil {
		h.Warning = cmp.Or(*lacking, h.Warning)
	}
	return h
}

func (d *Daemon) announce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.Config.Grading.LeaseTerm())
	defer cancel()
	return d.Store.SetHost(ctx, d.describe(), d.Config.Grading.LeaseTerm())
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
