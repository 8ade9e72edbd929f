//go:build long

package guards

import (
	"errors"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/testbed"
)

// standardRig has one core for workers, and rules whose standard host is that core as it is now.
func standardRig(t *testing.T) (r rig, core int, standard func(*contest.Rulebook)) {
	r = soleRig(t)
	core, _ = r.holdOtherCores(t)
	speed, err := r.Speed(t.Context(), testbed.Rules().Python, 1)
	testbed.Must(t, err)
	return r, core, func(rules *contest.Rulebook) { rules.ReferenceSpeed, rules.ReferenceVaried = speed.Index, speed.Varied }
}

func TestOnASlowerHostWorkMayTakeLongerButSleepMayNot(t *testing.T) {
	r, _, standard := standardRig(t)
	// However this host's speed drifts, it stays so far behind that the limits stretch all the way.
	farFaster := func(rules *contest.Rulebook) { standard(rules); rules.ReferenceSpeed *= 20 }
	job := r.job(t, entry{rules: farFaster, mlps: 2, setup: "spin(1.05)", predict: "[spin, time.sleep][mlp.seed](1.05)"})
	job.Rules.SetupTimeout, job.Rules.WallLimit, job.Rules.ResidualLimit = 0.7, 0.7, 0.7
	results := want(t, runThroughNoise(t, r, job).Run, contest.OK, contest.ResidualExhausted)
	mustSay(t, results[1].Message, "seconds of the round's standard host")

	// Endless work is still stopped, though such a host may not score that.
	job = r.job(t, entry{rules: farFaster, predict: "spin(9)"})
	job.Rules.WallLimit = 0.1
	outcome, err := grader.RunShard(t.Context(), r.Host, job)
	if !errors.Is(err, grader.ErrTooBusy) {
		t.Fatalf("got %v and %+v", err, outcome.Run)
	}
	stopped := want(t, outcome.Discarded[0], contest.TimeExhausted)[0]
	mustSay(t, stopped.Message, "seconds of the round's standard host")
	if stopped.Measurement.CPU >= 9 {
		t.Error("it ran to its end")
	}
}

func TestAnEntryHasNoTimersToInterruptTheProbeWith(t *testing.T) {
	results := newRig(t).passes(t, entry{rules: impure, top: "import ctypes", predict: `libc = ctypes.CDLL(None)
print(libc.timerfd_create(1, 0), libc.timer_create(1, None, ctypes.byref(ctypes.c_void_p())))`})
	mustSay(t, results[0].Measurement.Output, "-1 -1")
}
