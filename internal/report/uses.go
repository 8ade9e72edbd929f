package report

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
)

// nearFraction of a limit or more earns a passing MLP a warning.
const nearFraction = 0.9

// A Use is how much of one limit an MLP took.
type Use struct {
	Name        string
	Fraction    float64
	Used, Limit string         // with their units
	Reason      contest.Reason // of an MLP that goes over
}

// Near reports whether the limit is within 10%.
func (u Use) Near() bool { return u.Fraction >= nearFraction }

// Uses lists an MLP's share of each limit that the rulebook has.
func Uses(rules contest.Rulebook, mlp MLP) []Use {
	m, billed := mlp.Measured, mlp.Billed
	use := func(name string, reason contest.Reason, used, limit float64, unit func(float64) string) Use {
		return Use{name, used / limit, unit(used), unit(limit), reason}
	}
	flops := func(n float64) string { return humanize.SIWithDigits(n, 2, "FLOP") }
	seconds := func(s float64) string { return humanize.Ftoa(math.Round(1000*s)/1000) + " s" }
	bytes := func(n float64) string { return humanize.IBytes(uint64(n)) }

	uses := []Use{
		use("compute", contest.BudgetExhausted, float64(m.FLOPs)+rules.Lambda*billed.Residual, float64(rules.FLOPBudget), flops),
		use("wall time", contest.TimeExhausted, billed.Wall, rules.WallLimit, seconds),
	}
	if rules.ResidualLimit.Finite() {
		uses = append(uses, use("residual time", contest.ResidualExhausted, billed.Residual, float64(rules.ResidualLimit), seconds))
	}
	return append(uses,
		use("Python memory", contest.MemoryExhausted, float64(m.PeakMemory), float64(rules.MemoryLimitMB<<20), bytes),
		use("array memory", contest.MemoryExhausted, float64(m.PeakArrayMemory), float64(rules.ArrayMemoryLimitMB<<20), bytes))
}

func warnings(rules contest.Rulebook, mlp MLP) (near []string) {
	for _, use := range Uses(rules, mlp) {
		if use.Near() {
			near = append(near, fmt.Sprintf("used %.0f%% of the limit on %s", 100*use.Fraction, use.Name))
		}
	}
	return near
}
