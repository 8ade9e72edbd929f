//go:build long

package guards

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/scoring"
	"graderd/internal/testbed"
)

// unlikeWork is three of the benchmarks' entries, each with a way to make it do so much Python.
var unlikeWork = []struct{ name, predict string }{
	{"sorts_objects", "work.Estimator().predict(replace(mlp, seed=%d), budget)"},
	{"fixed_work", "work.Estimator().predict(replace(mlp, seed=%d), budget)"},
	// By itself it has little residual time, so it plans before each split.
	{"leader", `work._quarters = lambda a, split=quarters: (sorted(str(n * n %% 97) for n in range(%d * 2)), split(a))[1]
work.Estimator().predict(mlp, budget)`},
}

// Each shard's host is slowed from its middle on. `make soak` comes as near to the limit as leaders do.
func TestTheSameWorkGetsTheSameVerdictOnASlowHost(t *testing.T) {
	r, core, standard := standardRig(t)
	r.config.Grading.MaxFaults = 50 // where interrupts are dear, the timer often makes the host too slow to grade
	slowings := []time.Duration{40 * time.Microsecond, 25 * time.Microsecond}
	kinds, mlps, shards, shares := unlikeWork[:1], 4, 1, []float64{0.4, 2.5}
	if *soak {
		kinds, mlps, shards, shares = unlikeWork, 10, 40, []float64{0.9, 1.15}
	}
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			source, err := os.ReadFile(testbed.Path("bench", "entries", kind.name, "estimator.py"))
			testbed.Must(t, err)
			doing := func(amount, limit float64) entry {
				return entry{
					files: map[string]string{"work.py": string(source)}, predict: fmt.Sprintf(kind.predict, int(amount)), mlps: mlps,
					top: "import work\nfrom dataclasses import replace\nquarters = getattr(work, '_quarters', None)",
					rules: func(rules *contest.Rulebook) {
						standard(rules)
						rules.ResidualLimit, rules.FLOPBudget = contest.Limit(limit), 1<<40
					},
				}
			}
			amount := 1000.0 // that takes 0.4 s; a part of the time is fixed, so it takes a few steps to find
			for _, workers := range []int{1, 1, 5}[:min(3, shards)] {
				var results []contest.Result
				for range workers {
					results = append(results, r.passes(t, doing(amount, 30))...)
				}
				amount *= 0.4 / medianBill(results)
			}
			var bills, times [2]float64
			for _, share := range shares {
				var halves [2][]contest.Result
				var discarded int
				for n := range shards {
					o := r.slowedMidway(t, doing(amount*share, 0.4), core, slowings[n%len(slowings)])
					halves[0], halves[1] = append(halves[0], o.Results[:mlps/2]...), append(halves[1], o.Results[mlps/2:]...)
					discarded += len(o.Discarded)
				}
				t.Logf("%d shards, and %d runs that were discarded", shards, discarded)
				for i, host := range []string{"usual", "slow"} {
					billed, measured := checkVerdictsAt(t, share, host, halves[i])
					bills[i], times[i] = bills[i]+billed, times[i]+measured
				}
			}
			// Far from the limit, the verdicts alone might be right with no conversion.
			if dearer, slower := bills[1]/bills[0], times[1]/times[0]; dearer > max(1.3, (1+slower)/2) {
				t.Errorf("the slow host took %.2f times as long, and billed %.2f times as much", slower, dearer)
			}
		})
	}
}

// medianBill is not moved by one robbed MLP.
func medianBill(results []contest.Result) float64 {
	var bills []float64
	for _, r := range results {
		bills = append(bills, r.Residual)
	}
	slices.Sort(bills)
	return stat.Quantile(0.5, stat.Empirical, bills, nil)
}

func (r rig) slowedMidway(t *testing.T, e entry, core int, slowing time.Duration) contest.Outcome {
	job, stop := r.job(t, e), func() {}
	job.Progress = func(done int) {
		stop()
		if done >= e.mlps/2 && done < e.mlps {
			stop = testbed.Slow(t, slowing, core)
		}
	}
	job.Again = func(scoring.Ruling) { stop() }
	return runThroughNoise(t, r, job)
}

// checkVerdictsAt returns the mean times of results that should be at a share of the limit.
func checkVerdictsAt(t *testing.T, share float64, host string, results []contest.Result) (billed, measured float64) {
	var wrong int
	count := float64(len(results))
	for _, r := range results {
		billed, measured = billed+r.Residual/count, measured+r.MeasuredResidual()/count
		if (r.Reason == contest.OK) != (share < 1) {
			wrong++
			t.Errorf("%s with %.3f s billed and %.3f s measured in run %d, %.3f s stolen, at %+v", r.Reason, r.Residual, r.MeasuredResidual(), r.Runs, r.Measurement.Stolen, r.Measurement.Speed)
		}
	}
	t.Logf("at %.0f%% of the limit, on the %s host: %.3f s billed and %.3f s measured; %d of %d verdicts are wrong", 100*share, host, billed, measured, wrong, len(results))
	return billed, measured
}
