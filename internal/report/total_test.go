package report

import (
	"fmt"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestSumsOfFLOPsAreExactBeyond64Bits(t *testing.T) {
	const each = 1<<53 - 1
	operations := map[string]contest.Operation{"matmul": {FLOPs: each, Calls: 1}}
	r := result(contest.OK, 1, "mlp")
	r.Measurement.FLOPs, r.Measurement.Operations, r.Compute = each, operations, 1<<64
	r.Sampling = &contest.Breakdown{FLOPBudget: each, FLOPs: each, FLOPsRemaining: each, ByNamespace: map[string]contest.Namespace{"sampling": {Operations: operations}}}
	rules := testbed.Rules()
	rules.FLOPBudget = each
	var run contest.Run
	for range 2000 {
		run.Results = append(run.Results, r)
	}
	report := Local(rules, run)
	var out strings.Builder
	testbed.Must(t, JSON(&out, report.Results.Breakdowns))
	// Each breakdown has a budget, a total, a namespace and an operation. Only the sampling has any remaining.
	if n := strings.Count(out.String(), ": 18014398509481982000,"); n != 9 {
		t.Errorf("%d of 9 sums are right in %s", n, &out)
	}
	testbed.Must(t, report.WriteText(&out))
	if !strings.Contains(out.String(), " 18,446,744,073,709,55") {
		t.Error("the mean compute has overflowed")
	}
}

func TestTimesAreSummedInTheOrderOfTheOperationsNames(t *testing.T) {
	// Each small time is lost in rounding if it is added after the large one, and two of them before it are not.
	operations := map[string]contest.Operation{"add": {Backend: 1, Overhead: 1}}
	for i := range 50 {
		operations[fmt.Sprint("small", i)] = contest.Operation{Backend: 1e-16, Overhead: 1e-16}
	}
	r := result(contest.OK, 1, "mlp")
	r.Measurement.Operations = operations
	r.Sampling.ByNamespace = map[string]contest.Namespace{"sampling": {Operations: operations}}
	for range 20 {
		results := Local(testbed.Rules(), contest.Run{Results: []contest.Result{r}}).Results
		own := results.MLPs[0].Breakdowns.Estimator.ByNamespace[estimatorNamespace]
		for name, got := range map[string]Calls{
			"the MLP":       {Backend: own.Backend, Overhead: own.Overhead},
			"the estimator": results.Breakdowns.Estimator.ByNamespace[estimatorNamespace].Calls,
			"the sampling":  results.Breakdowns.Sampling.ByNamespace["sampling"].Calls,
		} {
			if got.Backend != 1 || got.Overhead != 1 {
				t.Fatalf("the times of %s are %v and %v, want 1 and 1", name, got.Backend, got.Overhead)
			}
		}
	}
}
