//go:build long

package guards

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"graderd/internal/contest"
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
	shards, shares := 1, []float64{0.75, 1.35}
	if *soak {
		shards, shares = 100, []float64{0.9, 1.15}
	}
	usual, _ := meanResidual(r.passes(t, entry{predict: fixedWork(1000), rules: standard, mlps: min(20, 4*shards)}))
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
			t.Logf("at %.0f%% of the limit, on the %s host: %.3f s billed and %.3f s measured; %d of %d verdicts are wrong", 100*share, host, billed, measured, len(wrong), len(halves[i]))
			for _, result := range wrong {
				t.Errorf("%s with %.3f s billed and %.3f s measured, %.3f s stolen, at %+v", result.Reason, result.Residual, result.MeasuredResidual(), result.Measurement.Stolen, result.Measurement.Speed)
			}
		}
	}
}

func TestOnASlowerHostWorkMayTakeLongerButSleepMayNot(t *testing.T) {
	r, _, standard := standardRig(t)
	twiceAsFast := func(rules *contest.Rulebook) {
		standard(rules)
		rules.ReferenceSpeed *= 2.2
		rules.SetupTimeout, rules.WallLimit, rules.ResidualLimit = 1, 1, 1
	}
	results := want(t, runThroughNoise(t, r, r.job(t, entry{
		rules: twiceAsFast, mlps: 3, setup: "spin(1.3)",
		predict: "[spin, time.sleep, spin][mlp.seed]([1.3, 1.3, 9][mlp.seed])",
	})).Run, contest.OK, contest.ResidualExhausted, contest.TimeExhausted)
	mustSay(t, results[2].Message, "seconds of the round's standard host")
}

func TestAnEntryHasNoTimersToInterruptTheProbeWith(t *testing.T) {
	results := newRig(t).passes(t, entry{rules: impure, top: "import ctypes", predict: `libc = ctypes.CDLL(None)
print(libc.timerfd_create(1, 0), libc.timer_create(1, None, ctypes.byref(ctypes.c_void_p())))`})
	mustSay(t, results[0].Measurement.Output, "-1 -1")
}
