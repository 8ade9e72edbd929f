// Package contest holds the contest's words as types. It imports nothing else of graderd.
package contest

import (
	"encoding/json"
	"math"
)

// A Rulebook is every setting that can change a score.
type Rulebook struct {
	Name               string  `json:"name"                       toml:"name"`
	Width              int     `json:"width"                      toml:"width"`
	Depth              int     `json:"depth"                      toml:"depth"`
	FLOPBudget         int64   `json:"flop_budget"                toml:"flop_budget"`
	Lambda             float64 `json:"lambda_flops_per_second"    toml:"lambda_flops_per_second"`
	WallLimit          float64 `json:"wall_time_limit_s"          toml:"wall_time_limit_s"`
	ResidualLimit      Limit   `json:"residual_wall_time_limit_s" toml:"residual_wall_time_limit_s" doc:"null if there is no limit"`
	SetupTimeout       float64 `json:"setup_timeout_s"            toml:"setup_timeout_s"`
	MemoryLimitMB      int64   `json:"memory_limit_mb"            toml:"memory_limit_mb"`
	ArrayMemoryLimitMB int64   `json:"array_memory_limit_mb"      toml:"array_memory_limit_mb"`
	PurePython         bool    `json:"pure_python"                toml:"pure_python"`
	Flopscope          string  `json:"flopscope"                  toml:"flopscope"`
	ShardSize          int     `json:"shard_size"                 toml:"shard_size"`

	Python string `json:"python,omitzero" toml:"python" doc:"absent for 3.11"`
	// The speeds of the standard host, whose seconds are billed. Without them, those of the host that runs an MLP are.
	ReferenceSpeed  float64 `json:"reference_speed,omitzero"  toml:"reference_speed,omitempty"  doc:"the speed index of the standard host, whose seconds are billed"`
	ReferenceVaried float64 `json:"reference_varied,omitzero" toml:"reference_varied,omitempty" doc:"the standard host's speed at varied code, over that at a loop"`
	ReferenceGFLOPS float64 `json:"reference_gflops,omitzero" toml:"reference_gflops,omitempty" doc:"the standard host's speed at matrix products"`
}

// Software is what a worker runs an entry with.
type Software struct{ Python, Flopscope string }

// Software is the rulebook's.
func (r Rulebook) Software() Software { return Software{r.Python, r.Flopscope} }

// LongestResidual is the most residual time, in seconds, with which an MLP can still pass.
func (r Rulebook) LongestResidual() float64 {
	longest := min(float64(r.ResidualLimit), r.WallLimit)
	if r.Lambda > 0 {
		longest = min(longest, float64(r.FLOPBudget)/r.Lambda)
	}
	return longest
}

// A Limit is a number of seconds that may be infinite. JSON has no infinity, so there it is null.
type Limit float64

// Finite reports whether there is a limit at all.
func (l Limit) Finite() bool { return !math.IsInf(float64(l), 1) }

// MarshalJSON writes no limit as null.
func (l Limit) MarshalJSON() ([]byte, error) {
	if !l.Finite() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(l))
}

// UnmarshalJSON reads null as no limit.
func (l *Limit) UnmarshalJSON(data []byte) error {
	*l = Limit(math.Inf(1))
	return json.Unmarshal(data, (*float64)(l))
}
