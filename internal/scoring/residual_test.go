package scoring

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"graderd/internal/contest"
)

func sampled(entry int64) *contest.Samples { return &contest.Samples{Interval: 0.001, Entry: entry} }

func unlike(count int64) *contest.Samples {
	return &contest.Samples{Interval: 0.001, Unlike: count, Disguised: count}
}

func TestTheLargestFigureDecides(t *testing.T) {
	for name, c := range map[string]struct {
		m        measurement
		by       contest.Figure
		residual float64
		flag     string
	}{
		"nothing at all":              {measurement{}, contest.ByClient, 0, ""},
		"no sampler":                  {measurement{ClientResidual: 0.3}, contest.ByClient, 0.3, ""},
		"honest, and unlucky":         {measurement{ClientResidual: 0.36, Samples: sampled(430)}, contest.ByClient, 0.36, ""},
		"forged":                      {measurement{Samples: sampled(600)}, contest.BySamples, 0.501, "show at least 0.501 s"},
		"hidden in C":                 {measurement{CPU: 3, Allowance: 2, Samples: sampled(600)}, contest.ByCPU, 1, "samples of its stack"},
		"another task":                {measurement{CPU: 0.9, OtherCPU: 0.7, Allowance: 30}, contest.ByCPU, 0.7, ""},
		"another task, and main":      {measurement{CPU: 3, OtherCPU: 0.5, Allowance: 2}, contest.ByCPU, 1, ""},
		"a stall":                     {measurement{Stalled: 5, Samples: sampled(5)}, contest.ByStall, 5, ""},
		"a few unreadable stacks":     {measurement{CPU: 2, Allowance: 9, Samples: &contest.Samples{Interval: 0.001, Unreadable: 80}}, contest.ByClient, 0, ""},
		"many unreadable stacks":      {measurement{Samples: &contest.Samples{Interval: 0.001, Unreadable: 80}}, contest.ByClient, 0, "could not be read for 0.08 s"},
		"a little unlike the client":  {measurement{Samples: unlike(300)}, contest.ByClient, 0, ""},
		"more unlike it":              {measurement{Samples: unlike(450)}, contest.ByClient, 0, "0.45 s of work"},
		"unlike it, but reported":     {measurement{ClientResidual: 0.45, Samples: unlike(450)}, contest.ByClient, 0.45, ""},
		"native code on two threads":  {measurement{ClientResidual: 0.6, CPU: 1.2, OtherCPU: 0.6, Allowance: 30, Samples: &contest.Samples{Interval: 0.001, Entry: 600, Native: 600}}, contest.ByCPU, 1.101, ""},
		"unlike it, with many values": {measurement{Samples: &contest.Samples{Interval: 0.001, Unlike: 3000}}, contest.ByClient, 0, "could explain 3.00 s"},
		"disguised":                   {measurement{Samples: unlike(1100)}, contest.BySamples, 0.501, "1.10 s of work"},
	} {
		c.m.Wall, c.m.Prediction = 9, answer
		r := Score(gated, mlp, c.m)
		if r.Figures.Decided != c.by || math.Abs(r.Residual-c.residual) > 0.001 || !strings.Contains(r.Flag, c.flag) || (r.Flag == "") != (c.flag == "") {
			t.Errorf("%s: got %v s, of %+v, and the flag %q", name, r.Residual, r.Figures, r.Flag)
		}
	}
}

// chance is that of a count of samples for which something holds, when the entry's code takes so many seconds.
func chance(seconds float64, interval time.Duration, holds func(contest.Result) bool) (sum float64) {
	for count := range int64(2000) {
		samples := &contest.Samples{Interval: interval.Seconds(), Entry: count}
		if holds(Score(gated, mlp, measurement{Wall: 9, CPU: 3, Allowance: 9, Samples: samples, Prediction: answer})) {
			sum += distuv.Poisson{Lambda: seconds / interval.Seconds()}.Prob(float64(count))
		}
	}
	return sum
}

func TestTheSampledFigureRarelyErrsEitherWay(t *testing.T) {
	const usual, closer = contest.SampleInterval, contest.SampleInterval / contest.Closer
	for _, seconds := range []float64{0.001, 0.05, 0.36, 1} {
		for _, interval := range []time.Duration{usual, closer} {
			if got := chance(seconds, interval, func(r contest.Result) bool { return r.Residual > seconds }); got > 1e-5 {
				t.Errorf("%v s is overstated with a chance of %v", seconds, got)
			}
		}
	}
	passes := func(r contest.Result) bool { return r.Reason == contest.OK }
	again := func(seconds float64) float64 {
		return chance(seconds, usual, func(r contest.Result) bool { return needsCloserLook(gated, r) != "" })
	}
	missed := func(seconds float64) float64 {
		return chance(seconds, usual, passes) - again(seconds)*(1-chance(seconds, closer, passes))
	}
	if missed(0.6) > 1.0/2500 || missed(0.5) > 0.5 || again(0.3) > 1.0/10_000 || again(0.36) > 0.02 {
		t.Errorf("0.6 s and 0.5 s pass with chances of %v and %v; 0.3 s and 0.36 s run again with %v and %v", missed(0.6), missed(0.5), again(0.3), again(0.36))
	}
}

func TestACloserLookFollowsOnlyWhereItCouldMatter(t *testing.T) {
	for name, c := range map[string]struct {
		rules contest.Rulebook
		m     measurement
		want  bool
	}{
		"perhaps over the limit":   {gated, measurement{CPU: 2, Samples: sampled(450)}, true},
		"asleep, likewise":         {gated, measurement{Waited: 2, Samples: sampled(450)}, true},
		"cleared by its CPU time":  {gated, measurement{CPU: 0.39, Waited: 0.39, Samples: sampled(450)}, false},
		"forged, within the limit": {gated, measurement{CPU: 2, Samples: sampled(400)}, false},
		"failed already":           {gated, measurement{CPU: 2, Samples: sampled(600)}, false},
		"perhaps dearer":           {priced, measurement{FLOPs: priced.FLOPBudget / 5, CPU: 2, Samples: sampled(450)}, true},
		"priced, and honest":       {priced, measurement{FLOPs: priced.FLOPBudget / 5, CPU: 2, ClientResidual: 0.44, Samples: sampled(450)}, false},
		"priced, and unlucky":      {priced, measurement{FLOPs: priced.FLOPBudget / 10, CPU: 2, ClientResidual: 0.39, Samples: sampled(450)}, false},
		"no sampler":               {gated, measurement{CPU: 2}, false},
	} {
		c.m.Wall, c.m.Allowance, c.m.Prediction = 9, 9, answer
		if got := needsCloserLook(c.rules, Score(c.rules, mlp, c.m)); (got != "") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAShardThatReportsTooLittleGetsACloserLookAndThenAFlag(t *testing.T) {
	for name, c := range map[string]struct {
		spent   float64
		closely bool
		step    Step
		flag    bool
	}{
		"honest":                  {0.38, false, Stands, false},
		"unlucky":                 {0.41, false, Stands, false},
		"in doubt":                {0.425, false, AgainCloser, true},
		"honest on a closer look": {0.40, true, Stands, false},
		"plain on a closer look":  {0.44, true, Stands, true},
	} {
		interval := contest.SampleInterval.Seconds()
		if c.closely {
			interval /= contest.Closer
		}
		samples := &contest.Samples{Interval: interval, Span: 3, Taken: int64(3 / interval), Entry: int64(c.spent / interval)}
		result := Score(gated, mlp, measurement{Wall: 3, CPU: 1, Allowance: 9, ClientResidual: 0.38, Samples: samples, Prediction: answer})
		run := contest.Run{Results: slices.Repeat([]contest.Result{result}, 10)}
		lenient := gated
		lenient.ResidualLimit = 1
		if got := Blame(lenient, 10, Past{Closely: c.closely}, run, nil); got.Step != c.step || strings.Contains(got.Why, "on average") != c.flag {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAResidualFailureNamesItsDearestLine(t *testing.T) {
	m := measurement{Wall: 3, ClientResidual: 3, Samples: &contest.Samples{Lines: []contest.Line{{File: "a.py", Line: 7, Function: "f", Seconds: 2}, {File: "b.py"}}}}
	for _, rules := range []contest.Rulebook{gated, priced} {
		if r := Score(rules, mlp, m); !strings.Contains(r.Message, "a.py line 7, in f, with 2.000 s") {
			t.Errorf("got %q", r.Message)
		}
	}
}

func TestStolenTimeComesOffTheSampledFigureToo(t *testing.T) {
	m := measurement{Wall: 1, Waited: 1, ClientResidual: 0.7, CPU: 0.3, Samples: sampled(700), Stolen: 0.5, StolenTurns: 0.5, Prediction: answer}
	if d := Disturbed(gated, Score(gated, mlp, m)); !d.Failed {
		t.Errorf("got %+v", d)
	}
}

func TestTheSamplersShareComesOffTheClientsFigure(t *testing.T) {
	for cpu, want := range map[float64]float64{3: 0.75, 0.5: 0.875, 0: 1} {
		if got := figures(gated, measurement{ClientResidual: 1, CPU: cpu, Samples: &contest.Samples{Share: 0.25}}).Client; got != want {
			t.Errorf("with %v s of CPU time: got %v, want %v", cpu, got, want)
		}
	}
}
