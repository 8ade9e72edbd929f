//go:build long

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

func TestAtHomeAnOrdinaryUserGetsTheSandboxesResults(t *testing.T) {
	site, rules, data := testbed.NewSite(t), testbed.RulesFile(t, patientRules()), testbed.Dataset(t)
	examples := filepath.Join(testbed.Dir(t), "examples")
	testbed.Must(t, os.CopyFS(examples, os.DirFS(examplePath(""))))
	troubled := testbed.Entry(t, "self.calls = n = getattr(self, 'calls', 0) + 1", "if n == 1: fnp.ones((400, 400)) @ fnp.ones((400, 400))",
		"if n == 2: mlp.weights[0].sum(axis=(0, 1))", "if n == 3: return None", "os.abort()")
	for n, entry := range []string{examples + "/covariance_propagation", examples + "/monte_carlo", troubled, testbed.File(t, "estimator.py", "import numpy")} {
		grade := []string{"grade", entry, "--rules", rules, "--dataset", data, "--n-mlps=4", "--json"}
		if n == 1 {
			weights := strings.Fields(testbed.Succeed(t, exec.Command("find", testbed.Shared("home"), "-name", "*.f32")))
			if len(weights) == 0 {
				t.Fatal("there are no weights to damage")
			}
			for _, path := range weights {
				testbed.Must(t, testbed.Damage(path))
			}
		}
		var seen [2][]string
		for i, out := range []testbed.Output{site.Try(grade...), testbed.Capture(t, testbed.Unprivileged(t, "graderd", append(grade, "--no-sandbox")...))} {
			var r report.Report
			if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil || (len(r.GuardsOff) > 0) != (i == 1) {
				t.Fatalf("%s: %+v", entry, out)
			}
			if r.Failure != nil {
				seen[i] = []string{string(r.Failure.Reason), r.Failure.Message}
				continue
			}
			for _, mlp := range r.Results.MLPs {
				seen[i] = append(seen[i], fmt.Sprintln(mlp.Reason, mlp.FLOPs, mlp.Score, mlp.Message))
			}
		}
		if !slices.Equal(seen[0], seen[1]) {
			t.Errorf("%s gets %q in the sandbox, and %q at home", entry, seen[0], seen[1])
		}
	}
	unasked := testbed.Capture(t, testbed.Unprivileged(t, "graderd", "grade", troubled, "--rules", rules, "--dataset", data))
	if unasked.Status == 0 || !strings.Contains(unasked.Stderr, "--no-sandbox") {
		t.Errorf("without root and without the flag: %+v", unasked)
	}
}
