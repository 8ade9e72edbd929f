// Package bench measures graderd beside its peers, in one run on the same data. docs/performance.md has the method.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
)

func TestMain(m *testing.M) {
	// A worker lets BLAS pick its kernels, so no peer may be told which to use.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OPENBLAS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("OPENBLAS_NUM_THREADS", "1")
	testbed.Main(m)
}

// repeats is how often each side of a ratio runs. The sides take turns, so that drift hits both.
const repeats = 5

func rules() contest.Rulebook {
	rules, _ := rulebook.Named("v2-phase2")
	return rules
}

// realData is a dataset of the contest's shape. Speed does not depend on how good its truth is.
func realData(b *testing.B, mlps int) string {
	dir := testbed.Shared(fmt.Sprint("real-", mlps))
	if _, err := os.Stat(dir); err != nil {
		testbed.NewSite(b).Run("dataset", "bake", fmt.Sprint("--n-mlps=", mlps), "--n-samples=16", "--width=1024", "--depth=16", "--output", dir)
	}
	return dir
}

func example(name string) string { return testbed.Path("examples", name, "estimator.py") }
func entry(name string) string   { return testbed.Path("bench", "entries", name, "estimator.py") }

func grade(site *testbed.Site, estimator, data string, mlps int) *exec.Cmd {
	return site.Command("grade", estimator, "--rules", rules().Name, "--dataset", data, fmt.Sprint("--n-mlps=", mlps), "--json")
}

// seconds times a command that prints a report in JSON.
func seconds(b *testing.B, command *exec.Cmd) float64 {
	start := time.Now()
	printed := testbed.Succeed(b, command)
	took := time.Since(start).Seconds()
	if !strings.Contains(printed, `"n_failed_mlps": 0`) {
		b.Fatalf("an MLP failed:\n%.2000s", printed)
	}
	return took
}

// onOneCore confines a command with all that it starts, containerd included.
func onOneCore(command *exec.Cmd) *exec.Cmd {
	confined := exec.Command("taskset", append([]string{"--cpu-list", "0"}, command.Args...)...)
	confined.Env = command.Env
	return confined
}

// A series is repeated measurements of one thing.
type series []float64

func (s series) median() float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(s)), nil)
}

func (s series) String() string {
	if len(s) == 1 {
		return fmt.Sprintf("%.4g", s[0])
	}
	return fmt.Sprintf("%.4g (%.4g to %.4g)", s.median(), slices.Min(s), slices.Max(s))
}

// compare prints the ratio of two medians.
func compare(what, unit, aName string, a series, bName string, b series) {
	fmt.Printf("%s, %s: %s %v / %s %v = %.2f\n", what, unit, aName, a, bName, b, a.median()/b.median())
}
