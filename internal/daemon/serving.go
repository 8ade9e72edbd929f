package daemon

import (
	"context"
	"time"

	"graderd/internal/intake"
	"graderd/internal/loop"
	"graderd/internal/outbox"
	"graderd/internal/rescore"
	"graderd/internal/review"
	"graderd/internal/runner"
	"graderd/internal/shards"
)

const (
	// receivers is how many messages a host works on at once, so that a slow download holds up no other.
	receivers = 4
	// reporters is how many updates a host sends at once, for the same reason.
	reporters = 2
)

// A starter repeats a step until the daemon stops. A failure is logged as "could not" and the text.
type starter func(what string, step loop.Step)

func (d *Daemon) startIntake(start starter) {
	receiver := intake.Receiver{
		Intake: d.Intake(), Queue: d.Queue, AllowedHosts: d.Config.Serving.AllowedHosts, Log: d.Log, Count: d.metrics.countMessage,
	}
	for range receivers {
		start("take a submission in", d.whileWritable(receiver.Receive))
	}
}

func (d *Daemon) startQueue(start starter) {
	beat := d.Config.Grading.Heartbeat()
	start("prepare NATS", loop.Every(beat, d.Queue.Prepare))
	start("resume parked shards", loop.Every(beat, d.files.ResumeParked))
	start("judge stored runs again", loop.OnChange(d.Store, d.judge))
	start("fingerprint new source", loop.Every(time.Minute, d.fingerprint))
	start("take shards back from silent hosts", loop.Every(loop.Poll, d.expireLeases))
	start("offer shards", loop.OnChange(d.Store, runner.Offerer(d.Store, d.Queue)))
	start("delete erased predictions", loop.Every(beat, d.Store.SweepPredictions))
	start("delete unused files from the bucket", loop.Every(beat, d.Store.Collect))
	start("clear taken offers", loop.Every(beat, d.Queue.ClearTakenOffers))
}

func (d *Daemon) expireLeases(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	return shards.ExpireLeases(ctx, d.Store, d.Config.Grading.MaxFaults)
}

// judge may have more work than fits in one step. The next goes on with it.
func (d *Daemon) judge(ctx context.Context) error {
	return rescore.Judge(ctx, d.Store, loop.CallTimeout/4)
}

// fingerprint spares an admin the wait. It takes a fifth of a core at most.
func (d *Daemon) fingerprint(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loop.CallTimeout)
	defer cancel()
	_, err := review.Fingerprint(ctx, d.Store, loop.CallTimeout/4)
	return err
}

func (d *Daemon) startOutbox(start starter) {
	out := outbox.Outbox{Config: d.Config, Store: d.Store, Queue: d.Queue}
	start("publish events", loop.OnChange(d.Store, out.Publish))
	start("prune events", loop.Every(time.Hour, out.Prune))
	if d.Config.AIcrowd.URL == "" {
		start("drop updates to AIcrowd", loop.OnChange(d.Store, out.DropUpdates))
		return
	}
	start("say that this host reports to AIcrowd", loop.Every(time.Minute, out.KeepUpdates))
	for range reporters {
		start("report to AIcrowd", loop.OnChange(d.Store, out.Report))
	}
}
