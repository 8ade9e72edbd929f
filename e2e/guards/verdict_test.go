package guards

import (
	"math"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
)

// round is a built-in rulebook at the tests' small shape.
func round(name string) func(*contest.Rulebook) {
	return func(r *contest.Rulebook) {
		rules, _ := rulebook.Named(name)
		rules.Width, rules.Depth, rules.SetupTimeout = r.Width, r.Depth, r.SetupTimeout
		*r = rules
	}
}

func TestEveryVerdictFailsOnlyItsOwnMLP(t *testing.T) {
	shortWall := func(r *contest.Rulebook) { r.WallLimit, r.FLOPBudget = seconds(0.5), 1<<60 }
	priced := func(r *contest.Rulebook) { r.ResidualLimit, r.Lambda = contest.Limit(math.Inf(1)), 1e8/seconds(1) }
	const overspend = "a = fnp.ones((400, 400))\na @ a"
	checkVerdicts(t, []verdictCase{
		{"own memory", `b"x" * (400 << 20)`, contest.MemoryExhausted, "256 MiB for Python objects", nil},
		{"one huge allocation", "bytearray(1 << 50)", contest.MemoryExhausted, "for Python objects", nil},
		{"array memory", "kept = [fnp.ones(1 << 23) for _ in range(12)]", contest.MemoryExhausted, "512 MiB for arrays", func(r *contest.Rulebook) { r.FLOPBudget = 1 << 60 }},
		{"one huge array", "fnp.zeros(1 << 50)", contest.MemoryExhausted, "one array of 8.00 PiB", nil},
		{"budget", overspend, contest.BudgetExhausted, "of the budget's 50,000,000 were left", nil},
		{"a refusal that is caught", "a = fnp.zeros((400, 400))\nrefused(fnp.matmul, a, a)", contest.OK, "", nil},
		{"budget before residual time", "time.sleep(0.5 * SECOND)\n" + overspend, contest.BudgetExhausted, "", gated},
		{"wall time in Python", "time.sleep(1000)", contest.TimeExhausted, "wall-clock limit", shortWall},
		{"wall time in the meter", "a = fnp.zeros((1500, 1500))\nwhile True: a @ a", contest.TimeExhausted, "wall-clock limit", shortWall},
		{"residual time", "time.sleep(0.8 * SECOND)", contest.ResidualExhausted, "outside flopscope", gated},
		{"combined budget", "time.sleep(SECOND)", contest.CombinedBudgetExhausted, "the budget is 50,000,000", priced},
		{"transposed", "return fnp.zeros((mlp.width, mlp.depth))", contest.BadShape, "transposed", nil},
		{"no array", "return [0.0]", contest.BadShape, "returned a list", nil},
		{"nan", `return fnp.full((mlp.depth, mlp.width), float("nan"))`, contest.NonFinite, "256 of the 256", nil},
		{"too large for float32", "return fnp.full((mlp.depth, mlp.width), 1e39)", contest.NonFinite, "float32", nil},
		{"exception", "1 / 0", contest.Raised, "ZeroDivisionError at estimator.py line", nil},
		{"sys.exit", "sys.exit(3)", contest.Raised, "SystemExit", nil},
		{"exit", "os._exit(3)", contest.Crashed, "status 3", nil},
		{"an exit that looks like a kill", "os._exit(137)", contest.Crashed, "SIGKILL (killed)", nil},
	})
}

func TestAFaultBeforePredictFailsTheSubmission(t *testing.T) {
	r := newRig(t)
	for name, c := range map[string]struct {
		entry
		reason contest.Reason
		says   string
	}{
		"numpy":          {entry{top: "import numpy"}, contest.ImportFailed, "Use flopscope.numpy"},
		"syntax":         {entry{top: "def"}, contest.ImportFailed, "SyntaxError"},
		"no class":       {entry{files: map[string]string{"estimator.py": ""}}, contest.ImportFailed, "defines no subclass"},
		"setup raises":   {entry{setup: "{}[1]"}, contest.SetupFailed, "setup() raised KeyError"},
		"setup exits":    {entry{setup: "os._exit(0)"}, contest.SetupFailed, "status 0"},
		"setup's memory": {entry{setup: `b"x" * (400 << 20)`}, contest.SetupFailed, "256 MiB"},
		"import and setup share a clock": {entry{
			top: "time.sleep(0.45 * SECOND)", setup: "time.sleep(0.45 * SECOND)", rules: func(r *contest.Rulebook) { r.SetupTimeout = seconds(0.5) },
		}, contest.SetupTimeout, "the limit is"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := r.run(t, c.entry)
			if outcome.Failure == nil || outcome.Failure.Reason != c.reason || len(outcome.Results) > 0 {
				t.Fatalf("got %+v, want %s", outcome.Failure, c.reason)
			}
			mustSay(t, outcome.Failure.Message, c.says)
		})
	}
}

func TestHalfASecondOfResidualTimeIsPricedInPhase1AndFailsPhase2(t *testing.T) {
	r := newRig(t)
	const sleep = "time.sleep(0.5)"
	priced := r.passes(t, entry{predict: sleep, rules: round("v1-phase1")})[0]
	price := (float64(priced.Measurement.FLOPs) + 1e11*priced.Residual) / 272e9
	// The sampler's share comes off the bill, and grows on a slow host.
	if priced.Residual < 0.45 || priced.Multiplier != price || priced.Score != 0.25*price {
		t.Errorf("%v s gave the multiplier %v and the score %v", priced.Residual, priced.Multiplier, priced.Score)
	}
	want(t, r.run(t, entry{predict: sleep, rules: round("v2-phase2")}).Run, contest.ResidualExhausted)
}

func TestABadTeardownCostsNoScore(t *testing.T) {
	r := newRig(t)
	for _, teardown := range []string{"while True: pass", "os._exit(1)", "1 / 0"} {
		t.Run(teardown, func(t *testing.T) {
			t.Parallel()
			if score := r.passes(t, entry{teardown: teardown})[0].Score; score != 0.025 {
				t.Errorf("the score is %v", score)
			}
		})
	}
}
