//go:build long

package guards

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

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

// fixedWork does the same Python on any host, in so many parts.
func fixedWork(parts int) string {
	return fmt.Sprintf("for _ in range(%d):\n    sorted(str(n * n %% 97) for n in range(1000))\n    fnp.zeros(1)", parts)
}

func meanResidual(results []contest.Result) (billed, measured float64) {
	for _, r := range results {
		billed, measured = billed+r.Residual/float64(len(results)), measured+r.MeasuredResidual()/float64(len(results))
	}
	return billed, measured
}

// Each shard's host is slowed from its middle on. `make soak` comes as near to the limit as leaders do, which takes an idle machine.
func TestTheSameWorkGetsTheSameVerdictOnASlowHost(t *testing.T) {
	r, core, standard := standardRig(t)
	const shard = 4
	shards, shares := 1, []float64{0.5, 1.6}
	if *soak {
		shards, shares = 100, []float64{0.9, 1.15}
	}
	trials := r.passes(t, entry{predict: fixedWork(1000), rules: standard, mlps: min(20, 4*shards)})
	slices.SortFunc(trials, func(a, b contest.Result) int { return cmp.Compare(a.Residual, b.Residual) })
	usual := trials[(len(trials)-1)/2].Residual // one robbed MLP would move a mean
	var bills, times [2]float64
	for _, share := range shares {
		e := entry{predict: fixedWork(int(1000 * 0.4 * share / usual)), mlps: shard, rules: func(rules *contest.Rulebook) { standard(rules); rules.ResidualLimit = 0.4 }}
		var halves [2][]contest.Result
		for n := range shards {
			job, stop := r.job(t, e), func() {}
			job.Progress = func(done int) {
				switch done {
				case shard / 2:
					stop = testbed.Slow(t, []time.Duration{25, 40}[n%2]*time.Microsecond, core)
				case 1, shard:
					stop()
				}
			}
			results := runThroughNoise(t, r, job).Results
			halves[0], halves[1] = append(halves[0], results[:shard/2]...), append(halves[1], results[shard/2:]...)
		}
		for i, host := range []string{"usual", "slow"} {
			wrong := slices.DeleteFunc(slices.Clone(halves[i]), func(r contest.Result) bool { return (r.Reason == contest.OK) == (share < 1) })
			billed, measured := meanResidual(halves[i])
			bills[i], times[i] = bills[i]+billed, times[i]+measured
			t.Logf("at %.0f%% of the limit, on the %s host: %.3f s billed and %.3f s measured; %d of %d verdicts are wrong", 100*share, host, billed, measured, len(wrong), len(halves[i]))
			for _, result := range wrong {
				t.Errorf("%s with %.3f s billed and %.3f s measured, %.3f s stolen, at %+v", result.Reason, result.Residual, result.MeasuredResidual(), result.Measurement.Stolen, result.Measurement.Speed)
			}
		}
	}
	// So far from the limit, the verdicts alone might be right with no conversion.
	if dearer, slower := bills[1]/bills[0], times[1]/times[0]; dearer > max(1.3, (1+slower)/2) {
		t.Errorf("the slow host took %.2f times as long, and billed %.2f times as much", slower, dearer)
	}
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
