package scoring

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
)

type measurement = contest.Measurement

var (
	gated = contest.Rulebook{
		Width: 3, Depth: 2, FLOPBudget: 1000, WallLimit: 10, ResidualLimit: 0.4, SetupTimeout: 5,
		MemoryLimitMB: 64, ArrayMemoryLimitMB: 128, PurePython: true,
	}
	priced = contest.Rulebook{Width: 3, Depth: 2, FLOPBudget: 1000, WallLimit: 10, ResidualLimit: contest.Limit(math.Inf(1)), Lambda: 500}

	mlp    = contest.MLP{Truth: []float32{1, 1, 1, 2, 2, 2}, FinalTruth: []float32{2, 2, 2}}
	answer = []float32{1, 1, 1, 3, 3, 3} // its final MSE is 1, and that of zeros 4
	raised = &contest.Exception{Type: "ValueError", Message: "no"}
)

func TestVerdictsScoresAndMessages(t *testing.T) {
	inf := float32(math.Inf(1))
	for name, c := range map[string]struct {
		rules  contest.Rulebook
		m      measurement
		reason contest.Reason
		score  float64
		says   string
	}{
		"the floor":                   {gated, measurement{FLOPs: 1, Prediction: answer}, contest.OK, 0.1, ""},
		"above the floor":             {gated, measurement{FLOPs: 500, Prediction: answer}, contest.OK, 0.5, ""},
		"exactly at every limit":      {gated, measurement{FLOPs: 1000, Wall: 10, ClientResidual: 0.4, Prediction: answer}, contest.OK, 1, ""},
		"priced residual time":        {priced, measurement{FLOPs: 250, Wall: 1, ClientResidual: 1, Prediction: answer}, contest.OK, 0.75, ""},
		"CPU time within allowance":   {gated, measurement{Wall: 9, CPU: 5, Allowance: 4.75, Prediction: answer}, contest.OK, 0.1, ""},
		"no more than the wall time":  {priced, measurement{Wall: 0.5, CPU: 4, Prediction: answer}, contest.OK, 0.25, ""},
		"memory before all":           {gated, measurement{OutOfMemory: true, BudgetRefused: true, Wall: 11}, contest.MemoryExhausted, 4, "64 MiB for Python"},
		"array memory":                {gated, measurement{OutOfArrayMemory: true, Crash: "x"}, contest.MemoryExhausted, 4, "128 MiB for arrays"},
		"budget before time":          {gated, measurement{BudgetRefused: true, Wall: 11}, contest.BudgetExhausted, 4, "alone costs more"},
		"time before residual time":   {gated, measurement{Wall: 11, ClientResidual: 1}, contest.TimeExhausted, 4, "11.00 s; the wall-clock limit is 10.00 s"},
		"residual time before raised": {gated, measurement{Wall: 1, ClientResidual: 0.5, Exception: raised}, contest.ResidualExhausted, 4, "0.500 s outside flopscope; the limit is 0.400 s"},
		"hidden residual time":        {gated, measurement{Wall: 2, CPU: 1.5, Allowance: 0.5, Prediction: answer}, contest.ResidualExhausted, 4, "1.000 s outside flopscope, going by its CPU time"},
		"a stall":                     {gated, measurement{Wall: 6, Stalled: 5.5}, contest.ResidualExhausted, 4, "stopped after 5.500 s"},
		"one FLOP over, combined":     {priced, measurement{FLOPs: 501, Wall: 1, ClientResidual: 1, Prediction: answer}, contest.CombinedBudgetExhausted, 4, "comes to 1,001; the budget is 1,000"},
		"crashed":                     {gated, measurement{Crash: "it left"}, contest.Crashed, 4, "broke off: it left."},
		"raised":                      {gated, measurement{Exception: raised}, contest.Raised, 4, "raised ValueError: no. See the traceback."},
		"None":                        {gated, measurement{Returned: &contest.Returned{Type: "NoneType"}}, contest.BadShape, 4, "Add a return statement"},
		"a list":                      {gated, measurement{Returned: &contest.Returned{Type: "list"}}, contest.BadShape, 4, "returned a list"},
		"transposed":                  {gated, measurement{Returned: &contest.Returned{Shape: []int64{3, 2}}}, contest.BadShape, 4, "shape (3, 2); it must be (depth, width) = (2, 3). The result is transposed"},
		"one row":                     {gated, measurement{Returned: &contest.Returned{Shape: []int64{3}}}, contest.BadShape, 4, "one row for each layer"},
		"not finite":                  {gated, measurement{Prediction: []float32{inf, inf - inf, 0, 0, 0, 0}}, contest.NonFinite, 4, "2 of the 6 values"},
		"the dearest operations": {gated, measurement{BudgetRefused: true, FLOPs: 1000, Operations: map[string]contest.Operation{
			"add": {FLOPs: 100, Calls: 1}, "matmul": {FLOPs: 900, Calls: 2}, "zeros": {Calls: 9},
		}}, contest.BudgetExhausted, 4, "Cut down on matmul (90%, 2 calls), add (10%, 1 call)."},
	} {
		r := Score(c.rules, mlp, c.m)
		if r.Reason != c.reason || r.Score != c.score || !strings.Contains(r.Message, c.says) || (r.Message == "") != (c.reason == contest.OK) {
			t.Errorf("%s: got %s, %v, %q", name, r.Reason, r.Score, r.Message)
		}
	}
}

func TestEachLayerHasItsOwnFiniteMSE(t *testing.T) {
	if r := Score(gated, mlp, measurement{Prediction: answer}); !slices.Equal(r.LayerMSE, []float64{0, 1}) || !slices.Equal(r.Measurement.Prediction, answer) {
		t.Errorf("got %+v", r)
	}
	if r := Score(gated, mlp, measurement{Prediction: slices.Repeat([]float32{math.MaxFloat32}, 6)}); r.Reason != contest.OK || math.IsInf(r.Score, 0) {
		t.Errorf("got %+v", r)
	}
}

func TestSetupFailures(t *testing.T) {
	for _, c := range []struct {
		m      measurement
		reason contest.Reason
	}{
		{measurement{Wall: 5, Imported: true}, ""},
		{measurement{Wall: 5.1, Exception: raised}, contest.SetupTimeout},
		{measurement{Wall: 5.1, OutOfMemory: true}, contest.SetupFailed},
		{measurement{Crash: "it left"}, contest.SetupFailed},
		{measurement{Exception: raised, Imported: true}, contest.SetupFailed},
		{measurement{Exception: raised}, contest.ImportFailed},
	} {
		if f := SetupFailure(gated, c.m); (f == nil) != (c.reason == "") || f != nil && (f.Reason != c.reason || f.Message == "") {
			t.Errorf("%+v: got %+v, want %q", c.m, f, c.reason)
		}
	}
}

func TestOnlyStolenTimeThatChangesAResultIsADisturbance(t *testing.T) {
	const none, failure, again = "none", "failure", "another run"
	for name, c := range map[string]struct {
		rules contest.Rulebook
		m     measurement
		want  string
	}{
		"explains the wall time":     {gated, measurement{Wall: 11, Stolen: 2}, failure},
		"late anyway":                {gated, measurement{Wall: 13, Stolen: 2}, none},
		"an everyday share":          {gated, measurement{Wall: 10.1, Stolen: 0.4}, again},
		"explains the residual time": {gated, measurement{Wall: 1, Waited: 1, ClientResidual: 0.6, Stolen: 0.5, StolenTurns: 0.5}, failure},
		"stolen from the meter":      {gated, measurement{Wall: 9, Waited: 1, ClientResidual: 0.6, Stolen: 4}, none},
		"spread over long turns":     {gated, measurement{Wall: 9, Waited: 8, ClientResidual: 0.6, Stolen: 1, StolenTurns: 1}, again},
		"a burst in a long entry":    {gated, measurement{Wall: 9, Waited: 3, ClientResidual: 0.45, Stolen: 0.1, StolenTurns: 0.1}, again},
		"too short a burst":          {gated, measurement{Wall: 9, Waited: 3, ClientResidual: 0.6, Stolen: 0.1, StolenTurns: 0.1}, none},
		"runnable all the time":      {gated, measurement{Wall: 9, Waited: 0.5, ClientResidual: 0.41, Stolen: 0.04, StolenTurns: 0.04}, again},
		"a burst explains a stall":   {gated, measurement{Wall: 9.9, Waited: 9.9, Stalled: 5.5, Stolen: 5.2, StolenTurns: 5.2}, again},
		"asleep beside the sampler":  {gated, measurement{Wall: 0.5, Waited: 0.5, ClientResidual: 0.5, CPU: 0.01, Samples: sampled(0), Stolen: 0.2, StolenTurns: 0.2}, again},
		"starved beside the sampler": {gated, measurement{Wall: 2, Waited: 2, ClientResidual: 2, CPU: 0.01, Samples: sampled(0), Stolen: 1.99, StolenTurns: 1.99}, failure},
		"the CPU time alone fails":   {gated, measurement{Wall: 2, Waited: 2, ClientResidual: 0.6, CPU: 1, Stolen: 1, StolenTurns: 1}, none},
		"explains the combined bill": {priced, measurement{Wall: 3, Waited: 3, ClientResidual: 3, Stolen: 2, StolenTurns: 2}, failure},
		"raises a price":             {priced, measurement{Wall: 1, Waited: 1, ClientResidual: 1, Stolen: 0.5, StolenTurns: 0.5}, again},
		"under the floor":            {priced, measurement{Wall: 0.2, Waited: 0.2, ClientResidual: 0.2, Stolen: 0.1, StolenTurns: 0.1}, none},
		"passed anyway":              {gated, measurement{Wall: 1, Waited: 1, ClientResidual: 0.3, Stolen: 0.5, StolenTurns: 0.5}, none},
		"no matter of time":          {gated, measurement{Wall: 11, Stolen: 5, BudgetRefused: true}, none},
	} {
		c.m.Prediction = answer
		got := none
		if d := Disturbed(c.rules, Score(c.rules, mlp, c.m)); d.Failed {
			got = failure
		} else if d.Text != "" {
			got = again
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	for wall, want := range map[float64]bool{4: false, 6: true, 8: false} {
		if d := SetupDisturbed(gated, measurement{Wall: wall, Stolen: 2}); d.Failed != want {
			t.Errorf("a setup of %v s: got %+v", wall, d)
		}
	}
}

func TestNothingIsADisturbanceWithoutStolenTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		rules := []contest.Rulebook{gated, priced}[random.IntN(2)]
		m := measurement{
			FLOPs: random.Int64N(1000), Wall: 12 * random.Float64(), Waited: random.Float64() * float64(random.IntN(2)),
			ClientResidual: random.Float64(), CPU: random.Float64(), Prediction: answer,
		}
		if d := Disturbed(rules, Score(rules, mlp, m)); d.Text != "" {
			t.Fatalf("%+v: %s", m, d.Text)
		}
	}
}

func TestADoubtfulFailureIsWorthOneMoreRun(t *testing.T) {
	// A run is written as a letter for each MLP, and then ! for a failed setup or ? for a doubtful one.
	parse := func(text string) (run contest.Run) {
		for _, letter := range text {
			switch r := (contest.Result{Reason: contest.Crashed}); letter {
			case '!':
				run.Failure = &contest.Failure{}
			case '?':
				run.Failure = &contest.Failure{Flag: "killed"}
			default:
				if letter == 'P' { // it passed, and paid for its residual time
					r.Compute, r.Multiplier = 1, 0.5
				}
				if letter == 'o' || letter == 'O' || letter == 'P' {
					r.Reason = contest.OK
				}
				if letter == 'O' || letter == 'C' || letter == 'P' {
					r.Measurement.Doubt = "killed"
				}
				run.Results = append(run.Results, r)
			}
		}
		return run
	}
	for runs, again := range map[string]bool{
		"oo": false, "oc": false, "!": false, "oO": false, "oP": true, "oP oP": false,
		"oC": true, "oC oC": false, "Co oC": true, "Co CC": true, "Co oC CC": false, "o oC": true,
		"?": true, "? ?": false, "! ?": true, "? C": true, "C ?": true, "c?": true, "C!": false,
	} {
		var all []contest.Run
		for text := range strings.FieldsSeq(runs) {
			all = append(all, parse(text))
		}
		if why := newDoubt(all[len(all)-1], all[:len(all)-1]); (why != "") != again {
			t.Errorf("%s: got %q", runs, why)
		}
	}
}
