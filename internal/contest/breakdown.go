package contest

// A Breakdown says where FLOPs and time went, in the reference's format.
type Breakdown struct {
	FLOPBudget     int64                `json:"flop_budget"`
	FLOPs          int64                `json:"flops_used"`
	FLOPsRemaining int64                `json:"flops_remaining"`
	Wall           float64              `json:"wall_time_s"`
	Backend        float64              `json:"flopscope_backend_time_s"`
	Overhead       float64              `json:"flopscope_overhead_time_s"`
	Residual       float64              `json:"residual_wall_time_s"`
	ByNamespace    map[string]Namespace `json:"by_namespace"`
	TimeSource     string               `json:"time_source,omitempty"`
}

// A Namespace is the part of a Breakdown booked under one name.
type Namespace struct {
	FLOPs      int64                `json:"flops_used"`
	Calls      int64                `json:"calls"`
	Backend    float64              `json:"flopscope_backend_time_s"`
	Overhead   float64              `json:"flopscope_overhead_time_s"`
	Operations map[string]Operation `json:"operations"`
}

// An Operation is the cost of all calls to one flopscope function.
type Operation struct {
	FLOPs    int64   `json:"flop_cost"`
	Calls    int64   `json:"calls"`
	Backend  float64 `json:"flopscope_backend_time_s"`
	Overhead float64 `json:"flopscope_overhead_time_s"`
}

// Add books an operation's cost under the namespace.
func (n *Namespace) Add(name string, op Operation) {
	if n.Operations == nil {
		n.Operations = map[string]Operation{}
	}
	had := n.Operations[name]
	n.Operations[name] = Operation{had.FLOPs + op.FLOPs, had.Calls + op.Calls, had.Backend + op.Backend, had.Overhead + op.Overhead}
	n.FLOPs += op.FLOPs
	n.Calls += op.Calls
	n.Backend += op.Backend
	n.Overhead += op.Overhead
}
