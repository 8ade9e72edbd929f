package metering

// A window is one call of the entry. This process reads the kernel's counters, sends the meter a command,
// and waits for a report, a container's death or the deadline. It then reads the counters again.
// What the meter says and what the kernel counted become one Measurement, or an error if the host failed.

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

const (
	// A window runs on past its limit by the time stolen from it, to this many times the limit.
	// Only so can we tell an entry that our noise made late from one that is late anyway.
	maxOverrun = 3
	// catchUp lets a report reach us that was sent in time, even if this process was paused just then.
	catchUp = 200 * time.Millisecond
	// This process looks up once a pulse during a window, to notice when it has been held up.
	pulse     = 100 * time.Millisecond
	lastWords = time.Second
)

// An ending is how a window ended, before the kernel's counters have been consulted.
type ending struct {
	report *report // nil if the meter gave none
	// stopped is set when we ended the window, and holds the reading from just before.
	stopped *reading
	// speed is then the one by which it was found late. It is judged by the same.
	speed   contest.Speed
	flooded bool
	// suspended is set if either container was seen held still by a signal.
	suspended bool
	absent    time.Duration // how long this process was held up during the window
}

// measure opens a window and waits for its end, for at most limit seconds of the worker's own time on the standard host.
func (w *Worker) measure(ctx context.Context, limit float64, c command) (contest.Measurement, error) {
	w.ended = true // unless all goes well
	start, err := w.read()
	if err != nil {
		return contest.Measurement{}, err
	}
	c.PriceOnce = w.PriceOnce
	if err := w.pipe.send(c); err != nil {
		return contest.Measurement{}, err
	}
	end, err := w.await(ctx, start, time.Duration(limit*float64(time.Second)))
	if err != nil {
		return contest.Measurement{}, err
	}
	backedUp := w.output.mayHaveBlocked()
	m, err := w.conclude(start, end)
	switch late := end.stopped != nil && !end.flooded; {
	case ctx.Err() != nil:
		return m, ctx.Err() // whatever stops us may have hit the containers first
	case late && end.report != nil && end.report.Wall < limit*w.Rules.Stretch(end.speed)-catchUp.Seconds():
		return m, errors.New("graderd was held up, and stopped a window that was within its limit")
	case backedUp && end.absent > 0 && (late || max(m.ClientResidual, m.Stalled) > end.absent.Seconds()/2):
		return m, fmt.Errorf("graderd was held up for %v, and the estimator's output with it", end.absent.Round(pulse))
	}
	return m, err
}

func (w *Worker) await(ctx context.Context, start reading, limit time.Duration) (end ending, err error) {
	deadline, pulses := time.NewTimer(limit), time.NewTicker(pulse)
	defer deadline.Stop()
	defer pulses.Stop()
	var absent time.Duration
	var suspended bool
	seen := start.at
	lookUp := func() {
		if gap := time.Since(seen); gap > 3*pulse {
			absent += gap
		}
		seen = time.Now()
	}
	defer func() { end.absent, end.suspended = absent, suspended }()
	for {
		select {
		case <-pulses.C:
			suspended = suspended || w.estimator.Suspended() || w.meter.Suspended()
			lookUp()
		case r, ok := <-w.pipe.reports:
			if lookUp(); !ok {
				return ending{}, fmt.Errorf("read from the meter: %w", w.pipe.broken)
			}
			return ending{report: &r}, nil
		case <-w.meter.Exited():
			w.meter.Drain() // its last report may name a fault of ours
			return ending{report: w.lastReport(pulse)}, nil
		case <-w.output.flooded:
			now, err := w.read()
			return w.stop(now, w.speed(start, now), true), err
		case <-deadline.C:
			lookUp()
			if r := w.lastReport(catchUp); r != nil {
				return ending{report: r}, nil
			}
			seen = time.Now()
			now, err := w.read()
			stolen, _ := w.stolen(start, now, 0)
			speed := w.speed(start, now)
			stretched := time.Duration(float64(limit) * w.Rules.Stretch(speed))
			left := min(stretched+stolen, maxOverrun*stretched) - now.at.Sub(start.at)
			if left < 0 || err != nil {
				return w.stop(now, speed, false), err
			}
			deadline.Reset(left)
		case <-ctx.Done():
			return ending{}, ctx.Err()
		}
	}
}

// stop kills the estimator alone, so that the meter can still say what was billed.
func (w *Worker) stop(now reading, speed contest.Speed, flooded bool) ending {
	w.estimator.Kill()
	return ending{report: w.lastReport(lastWords), stopped: &now, speed: speed, flooded: flooded}
}

func (w *Worker) lastReport(patience time.Duration) *report {
	select {
	case r, ok := <-w.pipe.reports:
		if ok {
			return &r
		}
	case <-time.After(patience):
	}
	return nil
}

func (w *Worker) conclude(start reading, end ending) (m contest.Measurement, err error) {
	r := end.report
	if r == nil {
		r = &report{Wall: time.Since(start.at).Seconds()}
	}
	if r.Fault != "" {
		return m, errors.New(r.Fault)
	}
	m = contest.Measurement{
		FLOPs: r.FLOPs, Operations: r.Operations, Requests: r.Requests, Values: r.Values, Repeats: r.Repeats, Discrepancy: contest.CleanText(r.Discrepancy),
		Wall: r.Wall, Backend: r.Backend, Waited: r.Waited, ClientResidual: r.ClientResidual,
		BudgetRefused: r.BudgetRefused, Refused: r.Refused, Stalled: r.Stalled, Imported: r.Imported,
		Exception: r.Error, Caught: r.Caught, Returned: r.Returned, Prediction: contest.Floats(r.Prediction),
	}
	now, err := w.read()
	if err != nil {
		return m, err
	}
	m.Speed = w.speed(start, now)
	running := now // run-queue waits vanish with a process
	if end.stopped != nil {
		running = *end.stopped
		m.Wall, m.Speed = running.at.Sub(start.at).Seconds(), end.speed
	}
	stolen, turns := w.stolen(start, running, m.Requests)
	m.Stolen, m.StolenTurns = stolen.Seconds(), turns.Seconds()

	// CPU time and kills count from the end of the last window, so nothing hides between two.
	m.CPU = (now.estimator.CPU - w.last.estimator.CPU).Seconds()
	if w.env.atHome() {
		m.CPU = r.ClientCPU
	}
	m.OtherCPU = w.otherCPU(running, len(m.Prediction) > 0)
	if m.Samples, err = w.samples(running.sampler-start.sampler, m); err != nil {
		return m, err
	}
	m.Allowance = w.Calibration.Allowance.Of(m)
	m.PeakMemory, m.PeakArrayMemory = now.estimator.PeakMemory, now.meter.PeakMemory
	if now.killedForHost(w.last) {
		return m, ErrHostMemory
	}
	estimatorKilled := now.estimator.OOMKills > w.last.estimator.OOMKills
	meterKilled := now.meter.OOMKills > w.last.meter.OOMKills
	m.OutOfMemory, m.OutOfArrayMemory = estimatorKilled || r.EstimatorOutOfMemory, meterKilled || r.MeterOutOfMemory
	w.last = now

	// A meter that is not in the middle of an operation reports as soon as the estimator is gone.
	if end.stopped != nil && end.report == nil && !meterKilled && now.meter.CPU-running.meter.CPU < time.Millisecond {
		return m, errors.New("the meter neither worked nor reported; its shim or its disk has stalled")
	}
	if m.Crash, err = w.crash(end, meterKilled); err != nil {
		return m, err
	}
	m.Doubt = w.doubt(end, now, estimatorKilled, meterKilled)
	w.ended = m.Crash != "" || m.Stalled > 0 || end.stopped != nil || estimatorKilled || meterKilled
	if !w.ended {
		w.output.awaitEnd()
	}
	w.ended = w.ended || r.Spent
	if meterKilled && end.report == nil && within(lastWords, w.estimator.Exited()) {
		w.estimator.Drain()
	}
	m.Output, m.Exception = w.explain(w.output.take(), m.Exception)
	return m, w.estimator.Lost() // without its shim, an estimator's print() raises
}

// crash says how the window broke off, if it did, or returns an error if that was our doing.
func (w *Worker) crash(end ending, meterKilled bool) (string, error) {
	switch r := end.report; {
	case end.flooded:
		return "it printed more than " + humanize.IBytes(maxOutput), nil
	case end.stopped != nil:
		return "", nil
	case r == nil:
		code, err := w.meter.Wait()
		// No request can bring these about; SIGBUS is a failed read of the weights.
		signal := syscall.Signal(code - 128)
		if err == nil && !meterKilled && (signal == syscall.SIGKILL || signal == syscall.SIGTERM || signal == syscall.SIGBUS) {
			err = fmt.Errorf("the meter was ended from outside (%v)", signal)
		}
		if err == nil && code == 0 {
			err = errors.New("the meter ended in good order, but its report was lost")
		}
		return "an operation ended the meter with " + status(code), err
	case r.Violation != "":
		return "it sent the meter " + r.Violation, nil
	case r.Disconnected && within(lastWords, w.estimator.Exited()):
		code, err := w.estimator.Wait()
		if err == nil {
			w.estimator.Drain()
		}
		return "its process ended with " + status(code), err
	case r.Disconnected:
		return "it closed its connection to the meter", nil
	}
	return "", nil
}
