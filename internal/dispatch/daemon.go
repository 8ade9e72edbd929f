// Package dispatch is the daemon: it takes submissions in, hands their shards to slots, and reports back.
//
// Each job is a loop that reads its state from PostgreSQL and can be repeated without harm,
// so any host may stop at any point.
package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"graderd/internal/config"
	"graderd/internal/filecache"
	"graderd/queue"
	"graderd/store"
)

const (
	// callTimeout bounds one exchange with PostgreSQL, which may wait for another host's lock.
	callTimeout = time.Minute
	// poll is how often the loops look for what no change announces, such as the end of a pause.
	poll = time.Second
	// farewell is how long a stopping host tries to commit or hand back its work.
	farewell = 5 * time.Second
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
	metrics *metrics
	slots   *slots
	writes  writeProbe
}

// New makes a Daemon that does nothing until Run.
func New(o Options) *Daemon {
	d := &Daemon{Options: o, slots: newSlots(o.Config.Grading.MLPs == config.Alternate)}
	d.metrics, d.writes.probe = newMetrics(d), d.probeWrites
	return d
}

// Intake is how this host takes submissions in.
func (d *Daemon) Intake() Intake {
	return Intake{Store: d.Store, Quota: d.Config.Serving.DailyQuota, TempDir: d.Config.CacheDir}
}

// Run works until ctx ends, and then hands back what it has not finished.
// It returns early only with a refusal of its settings or of the database's schema.
func (d *Daemon) Run(ctx context.Context) error {
	if err := d.insist(ctx, "bring the schema up to date", d.Store.Migrate); err != nil {
		return unlessStopped(ctx, err)
	}
	if err := d.insist(ctx, "prepare NATS", d.Queue.Prepare); err != nil {
		return unlessStopped(ctx, err)
	}
	group, running := errgroup.WithContext(ctx)
	var loops sync.WaitGroup
	loop := func(what string, step func(context.Context) error) {
		loops.Go(func() { d.repeat(running, what, step) })
	}
	loops.Go(func() { d.Store.Listen(running) })
	loop("say that this host is alive", every(d.heartbeat(), d.announce))
	loop("restore lost files", every(d.lease(), d.restoreFiles))
	if d.Config.Serving.Enabled {
		loop("prepare NATS", every(d.heartbeat(), d.Queue.Prepare))
		loop("resume parked shards", every(d.heartbeat(), d.resumeParked))
		loop("release shards", d.onChange(d.releaser()))
		loop("clear taken offers", every(d.heartbeat(), d.Queue.ClearTakenOffers))
		loop("publish events", d.onChange(d.publishEvents))
		loop("prune events", every(time.Hour, d.pruneEvents))
		for range intakes {
			loop("take a submission in", d.whileWritable(d.takeMessage))
		}
	}
	if d.Config.Serving.Enabled && d.Config.AIcrowd.URL != "" {
		loop("say that this host reports to AIcrowd", every(time.Minute, d.keepUpdates))
		for range reporters {
			loop("report to AIcrowd", d.onChange(d.reportEvents))
		}
	} else if d.Config.Serving.Enabled {
		loop("drop updates to AIcrowd", d.onChange(d.dropUpdates))
	}
	if d.Config.Grading.Enabled {
		group.Go(func() error { return d.grade(running) })
	} else {
		d.Log.Info("ready")
	}
	<-running.Done()
	err := group.Wait()
	loops.Wait()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = d.Store.SetHost(leaving, d.describe(), 0) // or else its lease runs out
	return unlessStopped(ctx, err)
}

// Ready says why the host does not do its jobs, if it does not.
func (d *Daemon) Ready(ctx context.Context) error {
	err := d.writes.result(ctx)
	if trouble := d.describe().Trouble; trouble != "" {
		err = errors.Join(err, errors.New("takes no work: "+trouble))
	}
	return err
}

func (d *Daemon) lease() time.Duration {
	return time.Duration(d.Config.Grading.Lease * float64(time.Second))
}

func (d *Daemon) heartbeat() time.Duration { return min(d.lease()/4, 2*time.Second) }

func (d *Daemon) describe() store.Host {
	h := store.Host{Name: d.Config.Name, Version: d.Version, Serving: d.Config.Serving.Enabled}
	if d.Config.Grading.Enabled {
		h.Cores, h.Trouble = d.slots.state()
		h.MLPs = d.Config.Grading.MLPs
	}
	return h
}

func (d *Daemon) announce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.lease())
	defer cancel()
	return d.Store.SetHost(ctx, d.describe(), d.lease())
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func newBackOff() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 100*time.Millisecond, 5*time.Second
	return pauses
}
