package report

import (
	"maps"
	"math/big"
	"slices"

	"graderd/internal/contest"
)

// A Total is the sum of many contest.Breakdown, with the same fields. Its FLOPs have no upper bound:
// those of baking a few hundred MLPs are beyond 64 bits.
type Total struct {
	FLOPBudget     *big.Int                   `json:"flop_budget"`
	FLOPs          *big.Int                   `json:"flops_used"`
	FLOPsRemaining *big.Int                   `json:"flops_remaining"`
	Wall           float64                    `json:"wall_time_s"`
	Backend        float64                    `json:"flopscope_backend_time_s"`
	Overhead       float64                    `json:"flopscope_overhead_time_s"`
	Residual       float64                    `json:"residual_wall_time_s"`
	ByNamespace    map[string]*NamespaceTotal `json:"by_namespace"`
	TimeSource     string                     `json:"time_source,omitempty"`
}

// A NamespaceTotal is the sum of many contest.Namespace.
type NamespaceTotal struct {
	FLOPs *big.Int `json:"flops_used"`
	Calls
	Operations map[string]*OperationTotal `json:"operations"`
}

// An OperationTotal is the sum of many contest.Operation.
type OperationTotal struct {
	FLOPs *big.Int `json:"flop_cost"`
	Calls
}

// Calls is how many calls there were, and how long they took.
type Calls struct {
	Count    int64   `json:"calls"`
	Backend  float64 `json:"flopscope_backend_time_s"`
	Overhead float64 `json:"flopscope_overhead_time_s"`
}

func (c *Calls) add(op contest.Operation) {
	c.Count += op.Calls
	c.Backend += op.Backend
	c.Overhead += op.Overhead
}

// sum adds b to total, which it makes if there is none yet.
func sum(total *Total, b *contest.Breakdown) *Total {
	if b == nil {
		return total
	}
	if total == nil {
		total = &Total{ByNamespace: map[string]*NamespaceTotal{}}
	}
	total.FLOPBudget = plus(total.FLOPBudget, b.FLOPBudget)
	total.FLOPs = plus(total.FLOPs, b.FLOPs)
	total.FLOPsRemaining = plus(total.FLOPsRemaining, b.FLOPsRemaining)
	total.Wall += b.Wall
	total.Backend += b.Backend
	total.Overhead += b.Overhead
	total.Residual += b.Residual
	for name, namespace := range b.ByNamespace {
		for _, operation := range slices.Sorted(maps.Keys(namespace.Operations)) { // a sum of floats depends on their order
			total.book(name, operation, namespace.Operations[operation])
		}
	}
	return total
}

func (t *Total) book(name, operation string, cost contest.Operation) {
	if t.ByNamespace[name] == nil {
		t.ByNamespace[name] = &NamespaceTotal{Operations: map[string]*OperationTotal{}}
	}
	namespace := t.ByNamespace[name]
	if namespace.Operations[operation] == nil {
		namespace.Operations[operation] = &OperationTotal{}
	}
	op := namespace.Operations[operation]
	namespace.FLOPs, op.FLOPs = plus(namespace.FLOPs, cost.FLOPs), plus(op.FLOPs, cost.FLOPs)
	namespace.add(cost)
	op.add(cost)
}

// plus takes nil for zero.
func plus(total *big.Int, n int64) *big.Int {
	if total == nil {
		return big.NewInt(n)
	}
	return total.Add(total, big.NewInt(n))
}
