package contest

import (
	"cmp"
	"strings"
)

// A Reason names a verdict.
type Reason string

// The reasons of one MLP. Where several apply, the first wins.
const (
	OK                      Reason = "ok"
	MemoryExhausted         Reason = "memory_exhausted"
	BudgetExhausted         Reason = "budget_exhausted"
	TimeExhausted           Reason = "time_exhausted"
	ResidualExhausted       Reason = "residual_wall_time_exhausted"
	CombinedBudgetExhausted Reason = "combined_budget_exhausted"
	Crashed                 Reason = "crashed"
	Raised                  Reason = "exception"
	BadShape                Reason = "bad_shape"
	NonFinite               Reason = "non_finite"
)

// The reasons for which a whole submission fails.
const (
	InvalidSubmission Reason = "invalid_submission"
	ImportFailed      Reason = "import_failed"
	SetupFailed       Reason = "setup_failed"
	SetupTimeout      Reason = "setup_timeout"
)

// A Failure ends a grading without a score.
type Failure struct {
	Reason    Reason `json:"reason"`
	Message   string `json:"message"`
	Traceback string `json:"traceback"`
	Output    string `json:"output,omitempty"`
	// Flag tells admins why the failure may have been the host's doing.
	Flag string `json:"flag,omitempty" doc:"why the failure may have been the host's doing; in the admin view only"`
}

// A Result is the verdict and score of one MLP, with the Measurement behind them.
type Result struct {
	Position int    `json:"position"` // in the suite
	Name     string `json:"name"`
	Sealed   bool   `json:"sealed,omitempty"`

	Reason  Reason `json:"reason"`
	Message string `json:"message,omitempty"`

	Residual   float64   `json:"residual_s"` // as it is billed
	Figures    Figures   `json:"residual_figures,omitzero"`
	Compute    float64   `json:"compute"` // FLOPs plus the price of the residual time
	Multiplier float64   `json:"multiplier"`
	FinalMSE   float64   `json:"final_mse"`
	LayerMSE   []float64 `json:"layer_mse"`
	Score      float64   `json:"score"`

	// Runs counts the runs of its shard, up to the one that stood. Older results have neither of these.
	Runs    int     `json:"runs,omitempty"`
	Machine Machine `json:"machine,omitzero"`
	// Setup is set for the first MLP of each worker.
	Setup *Setup `json:"setup,omitempty"`

	// Flag tells admins why the MLP deserves a look. It never changes a score.
	Flag        string      `json:"flag,omitempty"`
	Measurement Measurement `json:"measurement"`
	// Prediction is the SHA-256 of the Measurement's, once that has been stored.
	Prediction string `json:"-"`
	// Sampling is the MLP's own, here for the report.
	Sampling *Breakdown `json:"-"`
}

// A Setup is what a report tells of a worker's start.
type Setup struct {
	Times Measurement `json:"times"` // and nothing else of it
	// Numpy lists where the entry's source imports numpy.
	Numpy []Line `json:"numpy,omitempty"`
}

// MeasuredResidual is the residual time in the seconds of the host that ran the MLP.
func (r Result) MeasuredResidual() float64 {
	if r.Measurement.Speed.Index == 0 {
		return r.Residual
	}
	return min(r.Measurement.Wall, r.Figures.Largest())
}

// Suspect reports whether the flag is about what the entry did, and not about what the host may have done to it.
func (r Result) Suspect() bool {
	return r.Flag != "" && r.Flag != r.Measurement.Doubt && !strings.Contains(r.Flag, StolenTime)
}

// StolenTime is in every flag that noise on the host raises.
const StolenTime = "stolen CPU time"

// A Run is one pass over a shard: a Failure, or a Result for each MLP.
type Run struct {
	Setups  []Measurement `json:"setups"` // one for each worker that it took
	Failure *Failure      `json:"failure,omitempty"`
	Results []Result      `json:"results,omitempty"`
	// Disturbance says how the host spoilt the run, or may have.
	Disturbance string `json:"disturbance,omitempty"`
}

// Discrepancy is the first that any of the run's windows had.
func (r Run) Discrepancy() (first string) {
	for _, setup := range r.Setups {
		first = cmp.Or(first, setup.Discrepancy)
	}
	for _, result := range r.Results {
		first = cmp.Or(first, result.Measurement.Discrepancy)
	}
	return first
}
