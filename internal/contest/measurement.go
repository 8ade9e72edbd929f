package contest

import "errors"

// ErrHostMemory means that the kernel killed a worker that was within its own limits.
var ErrHostMemory = errors.New("the host ran out of memory")

// A Measurement is what a worker saw of one window. It holds no judgement. Times are in seconds.
type Measurement struct {
	FLOPs      int64                `json:"flops"`
	Operations map[string]Operation `json:"operations,omitempty"`
	Requests   int64                `json:"requests"` // that the meter served
	Values     int64                `json:"values"`   // numbers and lists that went to or from the meter
	// Repeats is how many of the requests ran at a price that was remembered. A Discrepancy is how one differed from flopscope's own.
	Repeats     int64  `json:"repeats,omitempty"`
	Discrepancy string `json:"discrepancy,omitempty"`

	Wall           float64 `json:"wall_s"`
	Backend        float64 `json:"backend_s"`
	Waited         float64 `json:"waited_s"`              // by the meter, for the estimator
	ClientResidual float64 `json:"client_residual_s"`     // the estimator's own word
	CPU            float64 `json:"cpu_s"`                 // the estimator's, from its cgroup
	OtherCPU       float64 `json:"other_cpu_s,omitempty"` // the part of CPU that is not its main thread's
	Allowance      float64 `json:"allowance_s"`           // the CPU time that flopscope's client may have needed
	// Stalled is set if the meter gave up waiting, to the part of the wait that no allowance explains.
	Stalled float64 `json:"stalled_s,omitempty"`
	// Stolen is how long other work kept the worker off its cores; StolenTurns is the part in the estimator's turns.
	Stolen      float64 `json:"stolen_s"`
	StolenTurns float64 `json:"stolen_turns_s"`
	// Samples is nil for setup(), and where no sampler ran.
	Samples *Samples `json:"samples,omitempty"`
	Speed   Speed    `json:"speed,omitzero"`

	// Peaks are in bytes, since the worker started.
	PeakMemory      int64 `json:"peak_memory"`
	PeakArrayMemory int64 `json:"peak_array_memory"`

	OutOfMemory      bool       `json:"out_of_memory,omitempty"`
	OutOfArrayMemory bool       `json:"out_of_array_memory,omitempty"`
	BudgetRefused    bool       `json:"budget_refused,omitempty"`
	Crash            string     `json:"crash,omitempty"`    // how the window broke off, as a clause
	Doubt            string     `json:"doubt,omitempty"`    // why a failure may have been the host's doing
	Imported         bool       `json:"imported,omitempty"` // setup got past the import
	Refused          *Refused   `json:"refused,omitempty"`
	Exception        *Exception `json:"exception,omitempty"`
	Caught           *Exception `json:"caught,omitempty"` // flopscope's first that did not escape; it bears on advice alone
	Returned         *Returned  `json:"returned,omitempty"`
	Output           string     `json:"output,omitempty"`

	Prediction []float32 `json:"-"`
}

// An Exception escaped the participant's code.
type Exception struct {
	Type      string `json:"type"`
	Message   string `json:"message"`
	Traceback string `json:"traceback"`
	// Traits, with spaces between, help to find the true cause. They bear on advice alone.
	Traits string `json:"traits,omitempty"`
}

// A Trait is a fact about an Exception that its text does not show.
type Trait string

// The worker's Python has the same words.
const (
	InClient   Trait = "client"  // it was raised in a call of flopscope's
	GivenTuple Trait = "tuple"   // that call was given a tuple
	InLibrary  Trait = "library" // it is about a name that in-process flopscope has
	LoneFile   Trait = "lone"    // the submission is one file
)

// Refused is the last operation that did not fit the budget.
type Refused struct {
	Operation string  `json:"operation"`
	Price     float64 `json:"price"` // may be beyond 64 bits
	Left      int64   `json:"left"`
}

// Returned describes a result of the wrong shape. Shape is nil if it was no array.
type Returned struct {
	Type  string  `json:"type"`
	Shape []int64 `json:"shape"`
}

// A Rate prices the traffic between the estimator and the meter in seconds of the estimator's CPU time.
type Rate struct {
	Base       float64 `json:"base"`
	PerRequest float64 `json:"per_request"`
	PerValue   float64 `json:"per_value"`
}

// Of is the price of a window's traffic.
func (r Rate) Of(m Measurement) float64 {
	return r.Base + r.PerRequest*float64(m.Requests) + r.PerValue*float64(m.Values)
}

// A Calibration is what flopscope's client costs on one host.
type Calibration struct {
	Allowance Rate   `json:"allowance"` // more than any honest entry needs
	CPU       string `json:"cpu,omitempty"`
}
