package scoring

import (
	"fmt"

	"graderd/internal/contest"
)

// Times are measured in the seconds of whichever host ran the MLP, and billed in those of the round's standard host.

// variedTurn is how many of the standard host's seconds after each operation count as varied code, before any loop has warmed up.
const variedTurn = 10e-6

// billed converts time in the estimator's turns. Only work is faster on a faster host, and sleep is not.
func billed(rules contest.Rulebook, m contest.Measurement, seconds float64) float64 {
	scale, variedScale := rules.Scale(m.Speed), rules.VariedScale(m.Speed)
	work := min(seconds, m.CPU)
	varied := min(work, variedTurn*float64(m.Requests)/variedScale)
	return seconds + (scale-1)*work + (variedScale-scale)*varied
}

// BilledWall is the wall time that counts against the limit.
func BilledWall(rules contest.Rulebook, m contest.Measurement) float64 {
	return m.Wall / rules.Stretch(m.Speed)
}

// BilledSetup is the time of import and setup() that counts against the limit. The meter's part of it is billed like wall time.
func BilledSetup(rules contest.Rulebook, m contest.Measurement) float64 {
	turns := min(m.Waited, m.Wall)
	return billed(rules, m, turns) + (m.Wall-turns)/rules.Stretch(m.Speed)
}

// A timing is the measured times that an MLP had, or might have had.
type timing struct {
	wall float64
	contest.Figures
}

func (t timing) residual(rules contest.Rulebook, m contest.Measurement) float64 {
	return billed(rules, m, min(t.wall, t.Largest()))
}

func (t timing) passes(rules contest.Rulebook, m contest.Measurement) bool {
	r := t.residual(rules, m)
	m.Wall = t.wall
	return BilledWall(rules, m) <= rules.WallLimit && affordable(rules, m, r)
}

func affordable(rules contest.Rulebook, m contest.Measurement, residual float64) bool {
	return residual <= float64(rules.ResidualLimit) && compute(rules, m, residual) <= float64(rules.FLOPBudget)
}

// tooSlow reports whether the host fell so far behind the standard one that no limit was stretched enough.
func tooSlow(rules contest.Rulebook, m contest.Measurement) bool {
	return rules.Lag(m.Speed) > contest.MaxSpeedRatio
}

func slowness(rules contest.Rulebook, m contest.Measurement, reason contest.Reason) Disturbance {
	return Disturbance{fmt.Sprintf("this host ran at %.0f%% of the standard host's speed, which may explain %s", 100/rules.Lag(m.Speed), reason), true}
}

// setupLate also holds for a setup that was stopped, on a host too slow for its billed time to show that.
func setupLate(rules contest.Rulebook, m contest.Measurement) bool {
	return max(BilledSetup(rules, m), BilledWall(rules, m)) > rules.SetupTimeout
}
