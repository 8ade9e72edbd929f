package report

import (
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
