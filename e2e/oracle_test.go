package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

// uncompared are the fields that hold timings and error texts in `whest run`'s results. They must still be there.
var uncompared = regexp.MustCompile(`^results\..*(_time_s|\.error|\.traceback)$`)

// differences lists where ours departs from the reference's document. Ours may have more fields.
func differences(path string, reference, ours any) (found []string) {
	switch want := reference.(type) {
	case map[string]any:
		got, _ := ours.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			value, present := got[key]
			switch inner := path + "." + key; {
			case !present:
				found = append(found, inner+" is missing")
			case key == "by_namespace":
				found = append(found, differences(inner, billedOperations(want[key]), billedOperations(value))...)
			case !uncompared.MatchString(inner):
				found = append(found, differences(inner, want[key], value)...)
			}
		}
		return found
	case []any:
		if got, _ := ours.([]any); len(got) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprint(path, ".", i), want[i], got[i])...)
			}
			return found
		}
	case float64:
		tolerance := 0.0 // FLOPs
		if want != math.Trunc(want) {
			tolerance = 1e-6 // the reference works out an MSE in float32
		}
		if got, ok := ours.(float64); ok && math.Abs(got-want) <= tolerance*math.Abs(want) {
			return nil
		}
	default:
		if reference == ours {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, and in the reference %v", path, ours, reference)}
}

// billedOperations sums FLOPs by operation, whatever the namespaces are called.
func billedOperations(namespaces any) map[string]any {
	sums := map[string]any{}
	for _, namespace := range namespaces.(map[string]any) {
		for name, operation := range namespace.(map[string]any)["operations"].(map[string]any) {
			if cost := operation.(map[string]any)["flop_cost"].(float64); cost > 0 {
				before, _ := sums[name].(float64)
				sums[name] = before + cost
			}
		}
	}
	return sums
}

func TestReportEqualsTheReferences(t *testing.T) {
	t.Parallel()
	rules := testbed.Rules()
	rules.WallLimit, rules.ResidualLimit = 60, 30 // neither side may fail for a slow machine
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
