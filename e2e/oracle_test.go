//go:build long

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

func TestReportEqualsTheReferences(t *testing.T) {
	t.Parallel()
	rules := patientRules()
	rules.WallLimit, rules.ResidualLimit = 60, 30 // as the reference is given below
	for name, estimator := range map[string]string{
		"zeros":           examplePath("zeros/estimator.py"),
		"mean":            examplePath("mean_propagation/estimator.py"),
		"covariance":      examplePath("covariance_propagation/estimator.py"),
		"Monte Carlo":     examplePath("monte_carlo/estimator.py"),
		"above the floor": testbed.Entry(t, "for _ in range(40): product = mlp.weights[0] @ mlp.weights[1]", "return product[:mlp.depth]"),
		"a fault in each MLP": testbed.Entry(t,
			"self.calls = getattr(self, 'calls', 0) + 1",
			"if self.calls == 1: raise ValueError('no')",
			"if self.calls == 2: return fnp.zeros((mlp.width, mlp.depth))",
			"if self.calls == 3: return fnp.full((mlp.depth, mlp.width), float('nan'))",
			"while True: mlp.weights[0] @ mlp.weights[1]"),
	} {
		t.Run(name, func(t *testing.T) {
			command := exec.Command(testbed.Path(".venv", "bin", "whest"), "run", "--runner=subprocess", "--format=json",
				"--estimator", estimator, "--dataset", testbed.Dataset(t), "--split=full", "--n-mlps=4", "--max-threads=1", "--setup-timeout=120",
				fmt.Sprint("--flop-budget=", rules.FLOPBudget), "--wall-time-limit=60", "--residual-wall-time-limit=30")
			// A worker lets BLAS pick its kernels, and other kernels round differently.
			command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "OPENBLAS_") })
			whest := testbed.Capture(t, command)
			var reference, ours struct{ Results map[string]any }
			if err := json.Unmarshal([]byte(whest.Stdout), &reference); err != nil || len(reference.Results) == 0 {
				t.Fatalf("the reference gave no results (%v): %+v", err, whest)
			}
			testbed.NewSite(t).JSON(&ours, "grade", estimator, "--rules", testbed.RulesFile(t, rules), "--dataset", testbed.Dataset(t), "--n-mlps=4")
			for _, difference := range differences("results", reference.Results, ours.Results) {
				t.Error(difference)
			}
		})
	}
}
