//go:build long

package guards

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/testbed"
	"graderd/metering"
)

func TestHonestEntriesGetTheClientsFigure(t *testing.T) {
	r := soleRig(t)
	_, others := r.holdOtherCores(t)
	r.occupy(t, others[0], busyLoop)
	workloads := []struct{ name, code string }{
		{"mixed operations", "for _ in range(OPERATIONS // 6): x = fnp.maximum(w[0, :] @ w, 0.0); fnp.stack([x, x * 0.5]); float(fnp.sum(x))"},
		{"operations that empty the caches", "for _ in range(OPERATIONS // 60): fnp.einsum('ij,j->i', self.large + 1, self.large[0, :])"},
		{"tolist", "fnp.ones((1024, 1024)).tolist()"},
		{"tolist of a column", "fnp.zeros((300_000, 1, 1), dtype=fnp.int8).tolist()"},
		{"repr", "repr(fnp.full(300_000, 1 / 3))"},
		{"array of rows", "fnp.array([[0.5] * 1000] * 1000)"},
		{"array of a column", "fnp.array([[True]] * 300_000)"},
		{"list as an operand", "fnp.asarray([1] * 1_000_000)"},
		{"load", `fnp.load("/scratch/large.npz")`},
		{"tolist of every layer", "for _ in range(OPERATIONS // 2000): self.large.tolist()"},
		{"tolist of other types", "for dtype in 'uint8', 'int16', 'float16', 'complex128': fnp.arange(OPERATIONS * 30).astype(dtype).tolist()"},
		{"load of a plain file", `for _ in range(OPERATIONS // 3000): fnp.load("/scratch/large.npy")`},
		{"elements", "for n in range(OPERATIONS): w[n % 8, 1] * 2 + 1"},
		{"several results", "for _ in range(OPERATIONS // 6): fnp.linalg.eigh(w[:2, :2]); fnp.split(w, 8)"},
		{"long lists of operands", "for _ in range(OPERATIONS // 30): fnp.stack([w] * 200)"},
		{"failing operations", "for _ in range(OPERATIONS // 6): refused(fnp.reshape, w, (3,))"},
		{"lists as indices", "for key in [[*range(1000)] * 100, [True, False] * 750] * (OPERATIONS // 1000):\n            with suppress(Exception): self.large[key]  # 0.7.0 takes a list for a tuple"},
		{"repr of other types", "for dtype in 'bool', 'int32', 'complex64': repr(fnp.arange(OPERATIONS * 10).astype(dtype))"},
		{"a file's metadata", `for _ in range(OPERATIONS // 3000): fnp.savez("/scratch/m.npz", a=w, __meta__={"a": [1 / 3] * 50_000}); fnp.load("/scratch/m.npz")`},
		{"a file of many arrays", `fnp.savez("/scratch/m.npz", **{f"a{n}": w[0, :] for n in range(OPERATIONS // 6)}); fnp.load("/scratch/m.npz")`},
		{"arithmetic on scalars", "x = w[0, 0]\n        for _ in range(OPERATIONS * 10): x * x + 1"},
		{"beside an idle thread", "self.pool.submit(int)\n        for _ in range(OPERATIONS): fnp.abs(w)"},
	}
	predict := []byte("w = mlp.weights[0]\nmatch mlp.seed:")
	for i, w := range workloads {
		predict = fmt.Appendf(predict, "\n    case %d:\n        %s", i, w.code)
	}
	for _, version := range metering.Versions() {
		operations := 3000
		if *soak && version != "0.7.0" { // it never frees an array
			operations = 30_000
		}
		results := r.passes(t, entry{
			top: fmt.Sprint(threaded, "from contextlib import suppress\nOPERATIONS = ", operations), predict: string(predict), mlps: len(workloads),
			setup: `fnp.savez_compressed("/scratch/large.npz", a=fnp.zeros(4_000_000))` + "\nself.large, self.pool = fnp.ones((1500, 1000)), ThreadPoolExecutor(1)\n" + `fnp.save("/scratch/large.npy", fnp.ones(4_000_000))`,
			rules: func(r *contest.Rulebook) {
				r.Flopscope, r.FLOPBudget, r.ArrayMemoryLimitMB, r.PurePython = version, 1<<40, 2048, false
			},
		})
		for i, result := range results {
			m := result.Measurement
			t.Logf("%s, %s: %d requests, %d values, %.2f s of CPU time, %.2f s allowed, %.2f s unlike the client's work",
				version, workloads[i].name, m.Requests, m.Values, m.CPU, m.Allowance, float64(m.Samples.Unlike)*m.Samples.Interval)
			if result.Residual != m.ClientFigure() || result.Flag != "" {
				t.Errorf("%s, %s: billed %v s, not the client's %v s; flag %q", version, workloads[i].name, result.Residual, m.ClientFigure(), result.Flag)
			}
		}
	}
}

// The entries run side by side, so that every core is busy. Each paces itself by the client's clock.
func TestAnHonestEntryAtNinetyPercentGetsTheClientsFigure(t *testing.T) {
	runs, many := scale(100)
	for host, interrupts := range map[string]time.Duration{"busy": 0, "slow": 40 * time.Microsecond} {
		t.Run(host, func(t *testing.T) {
			r := soleRig(t)
			testbed.Slow(t, interrupts, r.Cores...)
			for _, kind := range []struct {
				name, step string
				steps      int
			}{
				{"many operations", "mlp.weights[0][0]", many},
				{"large arrays", "(self.large + 1)[0, :]", 100},
				{"tolist and load", `fnp.load("/scratch/large.npy").tolist()`, 3},
				{"few operations", "mlp.weights[0][0]", 100},
			} {
				t.Run(kind.name, func(t *testing.T) {
					t.Parallel()
					runAtNinetyPercent(t, r, runs, kind.step, kind.steps)
				})
			}
		})
	}
}

func runAtNinetyPercent(t *testing.T, r rig, runs int, step string, steps int) {
	job := r.job(t, entry{
		top:   "from flopscope._dispatch import total_dispatch_ns",
		setup: "self.large = fnp.ones((4000, 1000))\n" + `fnp.save("/scratch/large.npy", fnp.ones((1000, 1000)))`,
		rules: func(r *contest.Rulebook) { gated(r); r.FLOPBudget = 1 << 40 },
		predict: fmt.Sprintf(`start = time.perf_counter_ns() - total_dispatch_ns()
for done in range(1, %d + 1):
    %s
    until = start + total_dispatch_ns() + 0.37e9 * SECOND * done / %[1]d
    while time.perf_counter_ns() < until: pass`, steps, step),
	})
	var nearest, longest, unlike float64
	var repeated int
	for n, shard := range slices.Collect(slices.Chunk(slices.Repeat(job.MLPs, runs), 10)) {
		job.MLPs, job.Cores = shard, 1+n/8 // the last shards of a soak have two
		outcome := runThroughNoise(t, r, job)
		repeated += len(outcome.Discarded)
		for _, result := range want(t, outcome.Run, slices.Repeat([]contest.Reason{contest.OK}, len(shard))...) {
			f, m := result.Figures, result.Measurement
			if result.Residual != f.Client || m.ClientResidual < seconds(0.37) || f.Sampled == 0 || result.Flag != "" {
				t.Errorf("billed %v s, of %+v; flag %q", result.Residual, f, result.Flag)
			}
			nearest, longest = max(nearest, f.Sampled/result.Residual), max(longest, result.Residual)
			unlike = max(unlike, float64(m.Samples.Unlike)*m.Samples.Interval)
		}
	}
	t.Logf("%d runs, and %d shards again; the sampled figure was at most %.0f%% of the client's, which was at most %.3f s; at most %.2f s were unlike the client's work",
		runs, repeated, 100*nearest, longest, unlike)
}
