package metering

import (
	"errors"
	"time"

	"graderd/internal/contest"
	"graderd/sandbox"
)

// meterTail is about what the meter needs, after a reply, to give up the core that the estimator now waits for.
const meterTail = 5 * time.Microsecond

// mostWatching is more than samples and probes take of any run.
const mostWatching = 0.25

// A reading is the kernel's view of a worker at one moment.
type reading struct {
	at               time.Time
	meter, estimator sandbox.Usage
	cores            sandbox.CoreTimes
	sampler          time.Duration // its CPU time
}

func (w *Worker) read() (_ reading, err error) {
	defer contest.Doing(&err, "read the worker's counters")
	meter, meterErr := w.meter.Usage()
	estimator, estimatorErr := w.estimator.Usage()
	now := reading{meter: meter, estimator: estimator}
	if !w.env.atHome() {
		now.cores, err = sandbox.ReadCoreTimes(w.Cores)
	}
	if w.sampler != nil {
		now.sampler = w.sampler.CPU()
	}
	now.at = time.Now()
	return now, errors.Join(meterErr, estimatorErr, err)
}

// speed is the latest that the meter has told. A run with more samples or probes is slower by our doing, so it says by how much.
func (w *Worker) speed(from, to reading) contest.Speed {
	speed := *w.pipe.speed.Load()
	speed.Dense = w.Densely
	if w.Closely || w.Densely {
		watching := (to.sampler-from.sampler).Seconds()/float64(len(w.Cores)) + speed.Cost
		speed.Watching = min(mostWatching, watching/to.at.Sub(from.at).Seconds())
	}
	return speed
}

// killedForHost reports whether a container was killed below its own limit since the earlier reading.
func (r reading) killedForHost(earlier reading) bool {
	return r.meter.OOMKills > earlier.meter.OOMKills && !r.meter.ReachedLimit ||
		r.estimator.OOMKills > earlier.estimator.OOMKills && !r.estimator.ReachedLimit
}

// stolen is how long other work kept the worker from running between two readings: in all, and in
// the estimator's turns.
//
// Two things must both hold. The cores did work that was neither container's, which an estimator's
// own threads cannot bring about. And a container waited for a core, which a sleeping one does not.
// The sampler is part of every run, so its work is the worker's.
func (w *Worker) stolen(from, to reading, requests int64) (all, turns time.Duration) {
	cores := time.Duration(len(w.Cores))
	busy := to.at.Sub(from.at)*cores - (to.cores.Idle - from.cores.Idle)
	ours := to.meter.CPU - from.meter.CPU + to.estimator.CPU - from.estimator.CPU + to.sampler - from.sampler
	foreign := max(0, busy-ours-w.output.cost())

	steal := (to.cores.Steal - from.cores.Steal) / cores
	estimator := max(0, to.estimator.Queued-from.estimator.Queued-meterTail*time.Duration(requests))
	meter := max(0, to.meter.Queued-from.meter.Queued)
	return min(foreign, steal+estimator+meter), min(foreign, steal+estimator)
}
