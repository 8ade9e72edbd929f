package scoring

import (
	"cmp"
	"math"
	"strings"
	"testing"

	"graderd/internal/contest"
)

func standard(rules contest.Rulebook) contest.Rulebook {
	rules.ReferenceSpeed, rules.ReferenceGFLOPS = 20, 50
	return rules
}

func at(index float64) contest.Speed { return contest.Speed{Index: index, Overall: index, GFLOPS: 50} }

func TestTimesAreBilledInTheStandardHostsSeconds(t *testing.T) {
	for name, c := range map[string]struct {
		rules          contest.Rulebook
		m              measurement
		reason         contest.Reason
		residual, wall float64
	}{
		"on the standard host":       {standard(gated), measurement{Wall: 1, ClientResidual: 0.25, CPU: 0.25, Speed: at(20)}, contest.OK, 0.25, 1},
		"on one of half its speed":   {standard(gated), measurement{Wall: 18, ClientResidual: 0.5, CPU: 0.5, Speed: at(10)}, contest.OK, 0.25, 9},
		"on one of twice its speed":  {standard(gated), measurement{Wall: 9, ClientResidual: 0.25, CPU: 0.25, Speed: at(40)}, contest.ResidualExhausted, 0.5, 9},
		"sleep is the same on any":   {standard(gated), measurement{Wall: 1, ClientResidual: 0.5, CPU: 0.125, Speed: at(10)}, contest.ResidualExhausted, 0.4375, 0.5},
		"time that was hidden":       {standard(gated), measurement{Wall: 2, CPU: 1.5, Allowance: 1, Speed: at(10)}, contest.OK, 0.25, 1},
		"slow matrix products":       {standard(gated), measurement{Wall: 18, Speed: contest.Speed{Index: 20, Overall: 20, GFLOPS: 25}}, contest.OK, 0, 9},
		"a limit stretches so far":   {standard(gated), measurement{Wall: 33, Speed: contest.Speed{Index: 20, Overall: 20, GFLOPS: 1}}, contest.TimeExhausted, 0, 11},
		"the probe's own time":       {gated, measurement{Wall: 1, Waited: 1, ClientResidual: 0.5, CPU: 0.5, Speed: contest.Speed{Index: 9, Overall: 9, HeldUp: 0.25, Density: 0.25}}, contest.OK, 0.375, 1},
		"the same, in a long window": {gated, measurement{Wall: 9, Waited: 9, ClientResidual: 0.5, CPU: 0.5, Speed: contest.Speed{HeldUp: 0.125, Density: 0.5}}, contest.OK, 0.375, 9},
		"what more watching adds":    {gated, measurement{Wall: 12, Speed: contest.Speed{Watching: 0.25}}, contest.OK, 0, 9},
		"with no standard host":      {gated, measurement{Wall: 1, ClientResidual: 0.5, CPU: 0.5, Speed: at(10)}, contest.ResidualExhausted, 0.5, 1},
	} {
		c.m.Prediction = answer
		c.m.Allowance = cmp.Or(c.m.Allowance, 1)
		r := Score(c.rules, mlp, c.m)
		if wall := BilledWall(c.rules, c.m); r.Reason != c.reason || r.Residual != c.residual || wall != c.wall {
			t.Errorf("%s: %s with %v s of residual and %v s of wall time; want %s, %v and %v", name, r.Reason, r.Residual, wall, c.reason, c.residual, c.wall)
		}
	}
}

func TestOnlyTheMomentsAfterEachOperationGoByTheSpeedAtVariedCode(t *testing.T) {
	rules := standard(gated)
	rules.ReferenceVaried = 1
	for requests, want := range map[int64]float64{0: 0.2, 5000: 0.15, 1e6: 0.1} {
		m := measurement{Requests: requests, CPU: 1, Speed: contest.Speed{Index: 20, Varied: 0.5}}
		if got := billed(rules, m, 0.2); math.Abs(got-want) > 1e-12 {
			t.Errorf("with %d operations: %v s, want %v", requests, got, want)
		}
	}
}

func TestThePriceOfTheSameWorkIsTheSameOnAnyHost(t *testing.T) {
	for _, index := range []float64{10, 20, 40} {
		seconds := 20 / index
		m := measurement{FLOPs: 250, Wall: seconds, ClientResidual: seconds, CPU: seconds, Allowance: 9, Speed: at(index), Prediction: answer}
		if r := Score(standard(priced), mlp, m); r.Score != 0.75 || r.MeasuredResidual() != seconds {
			t.Errorf("at speed %v: score %v, measured %v s", index, r.Score, r.MeasuredResidual())
		}
	}
}

func TestSetupIsBilledInTheStandardHostsSeconds(t *testing.T) {
	for name, c := range map[string]struct {
		m    measurement
		says string // empty if it passes
		ours bool
	}{
		"work on a slow host":       {m: measurement{Wall: 9, Waited: 9, CPU: 9, Speed: at(10)}},
		"products on a slow host":   {m: measurement{Wall: 9, Speed: at(10)}},
		"products on a fast host":   {m: measurement{Wall: 4, Speed: at(40)}},
		"work on a fast host":       {m: measurement{Wall: 3, Waited: 3, CPU: 3, Speed: at(40)}, says: "ran at 200% of its speed, and measured 3.000 s"},
		"sleep on a slow host":      {m: measurement{Wall: 6, Waited: 6, Speed: at(10)}, says: "took 6.00 s"},
		"stopped on a far too slow": {m: measurement{Wall: 15.1, Waited: 15.1, CPU: 15.1, Speed: at(4)}, says: "limit is 5.00 s", ours: true},
	} {
		failure := cmp.Or(SetupFailure(standard(gated), c.m), &contest.Failure{})
		if (failure.Reason == "") != (c.says == "") || !strings.Contains(failure.Message, c.says) || SetupDisturbed(standard(gated), c.m).Failed != c.ours {
			t.Errorf("%s: got %+v", name, failure)
		}
	}
}

func TestLatenessOnAFarTooSlowHostIsOurs(t *testing.T) {
	for speed, ours := range map[contest.Speed]bool{at(6): true, at(7): false, {Index: 20, Overall: 20, GFLOPS: 16}: true} {
		r := Score(standard(gated), mlp, measurement{Wall: 31, Speed: speed})
		if got := Disturbed(standard(gated), r); r.Reason != contest.TimeExhausted || got.Failed != ours {
			t.Errorf("at speed %v: %s, %+v", speed, r.Reason, got)
		}
	}
}

func TestARunIsReusedForAnotherStandardHostOnlyIfItsSpeedIsKnownAndNear(t *testing.T) {
	for name, c := range map[string]struct {
		speed           contest.Speed
		python          string
		awaited, reused bool
	}{
		"near": {speed: at(15), reused: true}, "far": {speed: at(5)}, "unknown": {},
		"not yet chosen": {speed: at(15), awaited: true}, "under another Python": {speed: at(15), python: "3.10.21"},
	} {
		u := newReuseCase()
		u.setup.Speed, u.to.Rules.Python, u.to.AwaitsStandard = c.speed, c.python, c.awaited
		if !c.awaited {
			u.to.Rules = standard(u.to.Rules)
		}
		if reused := len(Reuse(u.record(), u.to, u.suite).Reused) > 0; reused != c.reused {
			t.Errorf("%s: reused is %v", name, reused)
		}
	}
}
