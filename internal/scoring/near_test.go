package scoring

import (
	"slices"
	"testing"

	"graderd/internal/contest"
)

// working is an MLP that is billed so many seconds of work, on a host of some speed.
func working(rules contest.Rulebook, seconds, index float64) contest.Result {
	measured := seconds * 20 / index
	return Score(rules, mlp, measurement{Wall: measured, ClientResidual: measured, CPU: measured, Allowance: 9, Speed: at(index), Prediction: answer})
}

func TestTheDoubtNearALimitGrowsWithTheConversion(t *testing.T) {
	rules, limit := standard(gated), float64(gated.ResidualLimit)
	budget := float64(priced.FLOPBudget) / priced.Lambda
	sleeper := Score(rules, mlp, measurement{Wall: 1, ClientResidual: 1.01 * limit, Speed: at(10), Prediction: answer})
	forger := Score(rules, mlp, measurement{Wall: 1, CPU: 1.01 * limit, Speed: at(20), Prediction: answer})
	for name, c := range map[string]struct {
		rules        contest.Rulebook
		r            contest.Result
		first, dense bool
	}{
		"90% on the standard host":  {rules, working(rules, 0.9*limit, 20), false, false},
		"97%":                       {rules, working(rules, 0.97*limit, 20), true, false},
		"99%":                       {rules, working(rules, 0.99*limit, 20), true, true},
		"101%":                      {rules, working(rules, 1.01*limit, 20), true, true},
		"110%":                      {rules, working(rules, 1.1*limit, 20), false, false},
		"110% at half the speed":    {rules, working(rules, 1.1*limit, 10), true, true},
		"80% at twice the speed":    {rules, working(rules, 0.8*limit, 40), true, false},
		"the combined budget":       {standard(priced), working(standard(priced), 1.01*budget, 20), true, true},
		"with no standard host":     {gated, working(gated, 1.01*limit, 20), false, false},
		"sleep, which is the same":  {rules, sleeper, false, false},
		"time that it did not tell": {rules, forger, false, false},
	} {
		first, dense := nearLimit(c.rules, c.r, false) != "", nearLimit(c.rules, c.r, true) != ""
		if first != c.first || dense != c.dense {
			t.Errorf("%s: in doubt after a first run: %v, and after a dense one: %v", name, first, dense)
		}
	}
}

func TestAVerdictNearALimitIsTheBestOfThree(t *testing.T) {
	rules := standard(gated)
	// Each run is two MLPs, in percent of the limit. The first run is broken off at its first.
	for name, c := range map[string]struct {
		runs [][2]float64
		want [2]float64
	}{
		"a dense run settles it":       {[][2]float64{{97, 50}}, [2]float64{97, 50}},
		"two agree":                    {[][2]float64{{101, 50}, {101.5, 51}}, [2]float64{101.5, 51}},
		"the third decides":            {[][2]float64{{101, 50}, {99, 51}, {99.5, 52}}, [2]float64{99.5, 52}},
		"a last failure is outvoted":   {[][2]float64{{101, 98.5}, {99, 99}, {99.5, 101}}, [2]float64{99.5, 99}},
		"a last pass is outvoted":      {[][2]float64{{101, 110}, {99, 101}, {99.5, 99}}, [2]float64{99.5, 101}},
		"a wider miss is outvoted too": {[][2]float64{{99, 99}, {102.5, 99}, {99.5, 103}}, [2]float64{99.5, 99}},
		"a clear result needs no vote": {[][2]float64{{101, 99}, {99, 99}, {99.5, 150}}, [2]float64{99.5, 150}},
	} {
		run := func(percents ...float64) (run contest.Run) {
			for _, percent := range percents {
				run.Results = append(run.Results, working(rules, float64(rules.ResidualLimit)*percent/100, 20))
			}
			return run
		}
		var past Past
		last := run(102)
		ruling := Blame(rules, 2, past, last, nil)
		steps := []Step{ruling.Step}
		for _, percents := range c.runs {
			past, last = past.After(ruling.Step, last), run(percents[:]...)
			ruling = Blame(rules, 2, past, last, nil)
			steps = append(steps, ruling.Step)
		}
		if want := append(slices.Repeat([]Step{AgainNear}, len(c.runs)), Stands); !slices.Equal(steps, want) {
			t.Errorf("%s: the steps were %v, want %v", name, steps, want)
		}
		past.Outvote(rules, last)
		for i, want := range run(c.want[:]...).Results {
			if got := last.Results[i]; got.Residual != want.Residual || got.Reason != want.Reason || got.Score != want.Score {
				t.Errorf("%s: MLP %d is %s with %v s, want %s with %v s", name, i, got.Reason, got.Residual, want.Reason, want.Residual)
			}
		}
	}
}

func TestANearFailureOnAFarTooSlowHostIsOurs(t *testing.T) {
	rules := standard(gated)
	for c, ours := range map[struct{ share, index float64 }]bool{{1.2, 6}: true, {1.2, 7}: false, {2, 6}: false, {0.95, 6}: false} {
		if got := Disturbed(rules, working(rules, c.share*float64(rules.ResidualLimit), c.index)); got.Failed != ours {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestAnAmendmentThatBringsALimitNearGetsTheRunsThatANewGradingWould(t *testing.T) {
	for c, reused := range map[struct {
		dense bool
		share float64
	}]bool{{false, 0.9}: true, {false, 0.97}: false, {true, 0.97}: true, {true, 0.99}: false, {true, 1.01}: false} {
		u := newReuseCase()
		u.from.Rules, u.to.Rules = standard(u.from.Rules), standard(u.to.Rules)
		first := &u.runs[0]
		first.CPU, first.Allowance, first.Speed = first.ClientResidual, 9, at(20)
		first.Speed.Dense = c.dense
		u.to.Rules.ResidualLimit = contest.Limit(first.ClientResidual / c.share)
		if _, got := Reuse(u.record(), u.to, u.suite).Reused[0]; got != reused {
			t.Errorf("%+v: reused is %v", c, got)
		}
	}
}
