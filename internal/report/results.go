package report

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/scoring"
)

// estimatorNamespace is where the reference books operations that name no namespace.
const estimatorNamespace = "estimator.estimator-client"

// Results has every field of the reference's `results`, with the same meaning.
type Results struct {
	Score            float64        `json:"adjusted_final_layer_score"`
	FinalMSE         float64        `json:"final_layer_mse"`
	AllLayersMSE     float64        `json:"all_layers_mse"`
	LayerMSE         []float64      `json:"per_layer_mse"`
	Best             float64        `json:"best_mlp_adjusted_final_layer_score"`
	Worst            float64        `json:"worst_mlp_adjusted_final_layer_score"`
	Multiplier       float64        `json:"mean_score_multiplier"`
	Utilization      float64        `json:"mean_compute_utilization"`
	Failed           int            `json:"n_failed_mlps"`
	Compute          float64        `json:"mean_effective_compute"`
	FailureBreakdown map[string]int `json:"failure_breakdown"`
	MLPs             []MLP          `json:"per_mlp"`
	Breakdowns       struct {
		Sampling  *Total `json:"sampling"`
		Estimator *Total `json:"estimator"`
	} `json:"breakdowns" doc:"FLOPs that are summed over MLPs may need more than 64 bits"`

	// These are graderd's own.
	Setups   []Setup  `json:"setups,omitempty" doc:"one for each worker"`
	Warnings []string `json:"warnings,omitempty" doc:"of a setup near its limit, and of what would fail on the official grader"`
}

// An MLP is one entry of per_mlp. The reference's fields come first.
type MLP struct {
	Index                   int       `json:"mlp_index"`
	Name                    string    `json:"mlp_name"`
	FinalMSE                float64   `json:"final_layer_mse"`
	AllLayersMSE            float64   `json:"all_layers_mse"`
	LayerMSE                []float64 `json:"per_layer_mse"`
	Score                   float64   `json:"adjusted_final_layer_score"`
	FLOPs                   int64     `json:"flops_used"`
	Compute                 float64   `json:"effective_compute"`
	BudgetExhausted         bool      `json:"budget_exhausted"`
	TimeExhausted           bool      `json:"time_exhausted"`
	ResidualExhausted       bool      `json:"residual_wall_time_exhausted"`
	CombinedBudgetExhausted bool      `json:"combined_budget_exhausted"`
	Wall                    float64   `json:"wall_time_s"`
	Backend                 float64   `json:"flopscope_backend_time_s"`
	Overhead                float64   `json:"flopscope_overhead_time_s"`
	Residual                float64   `json:"residual_wall_time_s"`
	Breakdowns              struct {
		Estimator *contest.Breakdown `json:"estimator"`
	} `json:"breakdowns"`
	Error     any     `json:"error,omitempty" doc:"text, or an object with details"`
	ErrorCode string  `json:"error_code,omitempty"`
	Traceback *string `json:"traceback"`

	Reason   contest.Reason `json:"reason"`
	Message  string         `json:"message"`
	Cause    int            `json:"cause,omitempty" doc:"the same number for the MLPs that failed in the same way"`
	Warnings []string       `json:"warnings,omitempty"`
	Caught   string         `json:"caught,omitempty" doc:"tells of an error of flopscope's after which the entry went on"`
	Output   string         `json:"output"`
	Measured Measured       `json:"measured" doc:"what the MLP really used, even where the reference's fields show zeros"`
	Billed   Billed         `json:"billed" doc:"the times that count, in seconds of the round's standard host"`
	Profile  []contest.Line `json:"residual_profile,omitempty" doc:"a public MLP's costliest lines, worst first; the file <flopscope> is the client's share, <threads> that of other threads and processes, <other> the lines left out"`
	Sealed   bool           `json:"sealed,omitempty"`
	Audit    *Audit         `json:"audit,omitempty" doc:"how the residual time was checked; in the admin view only"`
}

// Measured is what an MLP really used, even where the reference's fields show zeros.
type Measured struct {
	FLOPs           int64                        `json:"flops"`
	Operations      map[string]contest.Operation `json:"operations"`
	Wall            float64                      `json:"wall_time_s"`
	Residual        float64                      `json:"residual_wall_time_s"`
	PeakMemory      int64                        `json:"peak_memory_bytes"`
	PeakArrayMemory int64                        `json:"peak_array_memory_bytes"`
	CPU             float64                      `json:"cpu_time_s"`
	Stolen          float64                      `json:"stolen_s"`
	Runs            int                          `json:"runs,omitempty"`
	Machine         *contest.Machine             `json:"host,omitempty"`
}

// Billed is the times that count against the limits, in seconds of the round's standard host.
type Billed struct {
	Wall     float64 `json:"wall_time_s"`
	Residual float64 `json:"residual_wall_time_s"`
}

// Audit is how the residual time was checked. Participants don't see it, as it would tell a forger how far to go.
type Audit struct {
	Requests       int64            `json:"requests"`
	ClientResidual float64          `json:"client_residual_s"`
	CPU            float64          `json:"cpu_time_s"`
	Allowance      float64          `json:"allowance_s"`
	Stolen         float64          `json:"stolen_s"`
	Flag           string           `json:"flag,omitempty"`
	Figures        *contest.Figures `json:"residual_figures,omitempty"`
	Suspect        bool             `json:"suspect,omitempty" doc:"the flag is about the entry, not the host"`
}

// A CaughtError is one that the entry went on after, on some MLPs.
type CaughtError struct {
	Note string
	MLPs []int
}

// CaughtErrors lists the first few different ones.
func (r *Results) CaughtErrors() (all []CaughtError) {
	const most = 5
	for _, mlp := range r.MLPs {
		i := slices.IndexFunc(all, func(e CaughtError) bool { return e.Note == mlp.Caught })
		switch {
		case i >= 0:
			all[i].MLPs = append(all[i].MLPs, mlp.Index)
		case mlp.Caught != "" && len(all) < most:
			all = append(all, CaughtError{mlp.Caught, []int{mlp.Index}})
		}
	}
	return all
}

func newResults(rules contest.Rulebook, results []contest.Result, audience Audience) *Results {
	out := &Results{LayerMSE: make([]float64, rules.Depth), FailureBreakdown: map[string]int{"error": 0}}
	for _, reason := range []contest.Reason{contest.BudgetExhausted, contest.TimeExhausted, contest.ResidualExhausted, contest.CombinedBudgetExhausted} {
		out.FailureBreakdown[string(reason)] = 0
	}
	out.Setups = setups(rules, results)
	out.Warnings = slices.Concat(setupWarnings(rules, out.Setups), speedWarnings(rules, results), officialWarnings(rules, results))
	n := float64(len(results))
	var scores []float64
	causes := map[string]int{}
	for _, result := range results {
		mlp := newMLP(rules, result, audience)
		if result.Reason != contest.OK {
			cause := string(result.Reason) + scoring.Cause(rules, result)
			mlp.Cause = cmp.Or(causes[cause], len(causes)+1)
			causes[cause] = mlp.Cause
		}
		out.MLPs, scores = append(out.MLPs, mlp), append(scores, mlp.Score)
		out.AllLayersMSE += mlp.AllLayersMSE
		out.Multiplier += result.Multiplier
		out.Compute += mlp.Compute
		floats.Add(out.LayerMSE, mlp.LayerMSE)
		out.Breakdowns.Estimator = sum(out.Breakdowns.Estimator, mlp.Breakdowns.Estimator)
		out.Breakdowns.Sampling = sum(out.Breakdowns.Sampling, result.Sampling)
		if mlp.ErrorCode != "" {
			out.FailureBreakdown["error"]++
		} else if mlp.Reason != contest.OK {
			out.FailureBreakdown[string(mlp.Reason)]++
		}
		if mlp.Reason != contest.OK {
			out.Failed++
		}
	}
	out.Score, out.FinalMSE = ranking.Mean(ranking.Tallies(results))
	out.Best, out.Worst = slices.Min(scores), slices.Max(scores)
	out.AllLayersMSE, out.Multiplier, out.Compute = out.AllLayersMSE/n, out.Multiplier/n, out.Compute/n
	out.Utilization = out.Compute / float64(rules.FLOPBudget)
	floats.Scale(1/n, out.LayerMSE)
	if out.Breakdowns.Sampling != nil {
		out.Breakdowns.Sampling.TimeSource = "bake"
	}
	return out
}

func newMLP(rules contest.Rulebook, r contest.Result, audience Audience) MLP {
	m := r.Measurement
	mlp := MLP{
		Index: r.Position, Name: r.Name, Score: r.Score, Sealed: r.Sealed,
		FinalMSE: r.FinalMSE, LayerMSE: r.LayerMSE, AllLayersMSE: stat.Mean(r.LayerMSE, nil),
		BudgetExhausted: r.Reason == contest.BudgetExhausted, TimeExhausted: r.Reason == contest.TimeExhausted,
		ResidualExhausted: r.Reason == contest.ResidualExhausted, CombinedBudgetExhausted: r.Reason == contest.CombinedBudgetExhausted,
		Reason: r.Reason, Message: r.Message, Caught: scoring.CaughtNote(m), Output: m.Output,
		Measured: Measured{m.FLOPs, m.Operations, m.Wall, r.MeasuredResidual(), m.PeakMemory, m.PeakArrayMemory, m.CPU, m.Stolen, r.Runs, ifSet(r.Machine)},
		Billed:   Billed{scoring.BilledWall(rules, m), r.Residual},
		Profile:  profile(r),
	}
	if audience == Admin {
		mlp.Audit = &Audit{m.Requests, m.ClientResidual, m.CPU, m.Allowance, m.Stolen, r.Flag, ifSet(r.Figures), r.Suspect()}
	}
	if m.Exception != nil {
		mlp.Traceback = &m.Exception.Traceback
	}
	switch r.Reason {
	case contest.Crashed, contest.MemoryExhausted, contest.Raised, contest.BadShape, contest.NonFinite:
		mlp.ErrorCode, mlp.Error = referenceError(rules, r)
		return mlp // the reference shows no cost for an error
	case contest.OK:
		mlp.Warnings = warnings(rules, mlp)
	default:
	}

	mlp.FLOPs, mlp.Compute = m.FLOPs, r.Compute
	if mlp.BudgetExhausted && m.FLOPs == 0 { // the reference then bills the whole budget
		mlp.FLOPs, mlp.Compute = rules.FLOPBudget, r.Compute+float64(rules.FLOPBudget)
	}
	mlp.Wall, mlp.Backend, mlp.Residual = m.Wall, m.Backend, r.Residual
	mlp.Overhead = max(0, m.Wall-m.Backend-r.MeasuredResidual())
	mlp.Breakdowns.Estimator = &contest.Breakdown{
		FLOPBudget: rules.FLOPBudget, FLOPs: m.FLOPs, FLOPsRemaining: rules.FLOPBudget - m.FLOPs,
		Wall: mlp.Wall, Backend: mlp.Backend, Overhead: mlp.Overhead, Residual: mlp.Residual,
		ByNamespace: map[string]contest.Namespace{},
	}
	var namespace contest.Namespace
	for _, operation := range slices.Sorted(maps.Keys(m.Operations)) { // a sum of floats depends on their order
		namespace.Add(operation, m.Operations[operation])
		mlp.Breakdowns.Estimator.ByNamespace[estimatorNamespace] = namespace
	}
	return mlp
}

// ifSet is nil for what an older result lacks.
func ifSet[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func referenceError(rules contest.Rulebook, r contest.Result) (code string, described any) {
	expected := []int64{int64(rules.Depth), int64(rules.Width)}
	got := expected
	switch returned := r.Measurement.Returned; {
	case r.Measurement.Crash != "":
		return "WORKER_EOF", r.Message
	case r.Reason == contest.BadShape && returned != nil:
		got = append([]int64{}, returned.Shape...)
	case r.Reason != contest.NonFinite:
		return "PREDICT_ERROR", r.Message
	}
	return "PREDICT_ERROR", map[string]any{"message": r.Message, "details": map[string]any{
		"expected_shape": expected, "got_shape": got, "hint": r.Message, "cause_hints": []string{r.Message},
	}}
}
