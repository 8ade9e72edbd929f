//go:build long

package guards

import (
	"fmt"
	"testing"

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
		{"failing operations", "for _ in range(1000): refused(fnp.reshape, w, (3,))"},
	}
	predict := []byte("w = mlp.weights[0]\nmatch mlp.seed:")
	for i, w := range workloads {
		predict = fmt.Appendf(predict, "\n    case %d:\n        %s", i, w.code)
	}
	for _, version := range metering.Versions() {
		operations := 3000
		if version == testbed.Rules().Flopscope {
			operations = 30_000
		}
		results := r.passes(t, entry{
			top: fmt.Sprint("OPERATIONS = ", operations), predict: string(predict), mlps: len(workloads),
			setup: `fnp.savez_compressed("/scratch/large.npz", a=fnp.zeros(4_000_000))` + "\nself.large = fnp.ones((1500, 1000))",
			rules: func(r *contest.Rulebook) { r.Flopscope, r.FLOPBudget, r.ArrayMemoryLimitMB = version, 1<<40, 2048 },
		})
		for i, result := range results {
			m := result.Measurement
			t.Logf("%s, %s: %d requests, %d values, %.2f s of CPU time, %.2f s allowed", version, workloads[i].name, m.Requests, m.Values, m.CPU, m.Allowance)
			if result.Residual != m.ClientFigure() || i <= 1 && result.Flag != "" {
				t.Errorf("%s, %s: billed %v s, not the client's %v s; flag %q", version, workloads[i].name, result.Residual, m.ClientFigure(), result.Flag)
			}
		}
	}
}
