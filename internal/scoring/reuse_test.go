package scoring

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
)

// A reuseCase has two shards of two MLPs, a public and a sealed one. Unless a test changes it, all pass, and no prediction is stored.
type reuseCase struct {
	from, to contest.Round
	suite    contest.Suite // of the target
	runs     [4]measurement
	setup    measurement
	keep     bool // the predictions
}

func reuseSuite() contest.Suite {
	suite := contest.Suite{}
	for position := range 4 {
		m := mlp
		m.WeightsSHA256 = fmt.Sprint(position)
		suite[position] = m
	}
	return suite
}

func newReuseCase() reuseCase {
	round := contest.Round{Name: "main", Rules: gated, Cores: 1, Public: contest.Part{Count: 2}, Sealed: contest.Part{Count: 2}}
	round.Rules.ShardSize = 2
	run := measurement{FLOPs: 100, Wall: 1, ClientResidual: 0.25, Prediction: answer}
	return reuseCase{from: round, to: round, suite: reuseSuite(), runs: [4]measurement{run, run, run, run}, setup: measurement{Wall: 1}}
}

func (c reuseCase) record() contest.Record {
	record := contest.Record{Round: c.from, Suite: reuseSuite(), Shards: map[int]contest.StoredOutcome{}}
	for _, span := range c.from.Spans() {
		run := contest.Run{Setups: []measurement{c.setup}, Failure: SetupFailure(c.from.Rules, c.setup)}
		for position := span.First; run.Failure == nil && position < span.First+span.Count; position++ {
			r := Score(c.from.Rules, record.Suite[position], c.runs[position])
			r.Position, r.Sealed = position, span.Sealed
			if len(r.Measurement.Prediction) > 0 {
				r.Prediction = "its hash"
			}
			if !c.keep {
				r.Measurement.Prediction = nil
			}
			run.Results = append(run.Results, r)
		}
		record.Shards[span.First] = contest.StoredOutcome{Outcome: contest.Outcome{Run: run}}
	}
	return record
}

// planned has each shard's scores, or says that it must run.
func (c reuseCase) planned() string {
	plan := Reuse(c.record(), c.to, c.suite)
	if plan.Failure != nil {
		return string(plan.Failure.Reason)
	}
	var shards []string
	for _, span := range c.to.Spans() {
		outcome, reused := plan.Reused[span.First]
		if !reused {
			shards = append(shards, "run")
			continue
		}
		var scores []string
		for _, r := range outcome.Results {
			scores = append(scores, fmt.Sprintf("%.3g", r.Score))
		}
		shards = append(shards, strings.Join(scores, " "))
	}
	return strings.Join(shards, " | ")
}

func (c *reuseCase) changeMLP(position int, change func(*contest.MLP)) {
	m := c.suite[position]
	change(&m)
	c.suite[position] = m
}

func TestAShardRunsAgainOnlyIfItsStoredRunIsNotEnough(t *testing.T) {
	newTruth := func(m *contest.MLP) { m.FinalTruth = []float32{5, 5, 5} }
	const all, none = "0.1 0.1 | 0.1 0.1", "run | run"
	for name, test := range map[string]struct {
		change func(*reuseCase)
		want   string
	}{
		"nothing changes":           {func(*reuseCase) {}, all},
		"residual time is priced":   {func(c *reuseCase) { c.to.Rules.Lambda = 1000 }, "0.35 0.35 | 0.35 0.35"},
		"a tighter residual limit":  {func(c *reuseCase) { c.to.Rules.ResidualLimit, c.runs[1].ClientResidual = 0.3, 0.35 }, "0.1 4 | 0.1 0.1"},
		"a tighter setup limit":     {func(c *reuseCase) { c.to.Rules.SetupTimeout = 0.5 }, "setup_timeout"},
		"another budget":            {func(c *reuseCase) { c.to.Rules.FLOPBudget++ }, none},
		"another flopscope":         {func(c *reuseCase) { c.to.Rules.Flopscope = "0.7.0" }, none},
		"more cores":                {func(c *reuseCase) { c.to.Cores++ }, none},
		"other weights":             {func(c *reuseCase) { c.changeMLP(1, func(m *contest.MLP) { m.WeightsSHA256 = "new" }) }, "run | 0.1 0.1"},
		"another seed":              {func(c *reuseCase) { c.changeMLP(3, func(m *contest.MLP) { m.Seed++ }) }, "0.1 0.1 | run"},
		"a dropped MLP":             {func(c *reuseCase) { c.to.Public = contest.Part{Count: 1, Dropped: []int{0}} }, "0.1 | 0.1 0.1"},
		"new truth, no prediction":  {func(c *reuseCase) { c.changeMLP(0, newTruth) }, "run | 0.1 0.1"},
		"new truth and predictions": {func(c *reuseCase) { c.changeMLP(0, newTruth); c.keep = true }, "0.4 0.1 | 0.1 0.1"},
		"an exception stays":        {func(c *reuseCase) { c.runs[0] = measurement{Exception: raised} }, "4 0.1 | 0.1 0.1"},
		"stopped, under that limit": {func(c *reuseCase) { c.runs[2] = measurement{Wall: 10.5} }, "0.1 0.1 | 4 0.1"},
		"stopped, under a looser":   {func(c *reuseCase) { c.runs[2], c.to.Rules.WallLimit = measurement{Wall: 10.5}, 20 }, "0.1 0.1 | run"},
		"late, but it had returned": {func(c *reuseCase) { c.runs[2].Wall, c.to.Rules.WallLimit, c.keep = 10.5, 20, true }, all},
		"a setup that was stopped":  {func(c *reuseCase) { c.setup.Wall, c.to.Rules.SetupTimeout = 6, 10 }, none},
	} {
		c := newReuseCase()
		test.change(&c)
		if got := c.planned(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestASealedRunIsReusedOnlyWhereAllThatItSawStaysSealed(t *testing.T) {
	allPublic := func(c *reuseCase) { c.to.Public.Count, c.to.Sealed.Count = 4, 0 }
	for name, test := range map[string]struct {
		change func(*reuseCase)
		reused bool
	}{
		"sealed there too":         {func(*reuseCase) {}, true},
		"public there":             {allPublic, false},
		"unsealed there":           {func(c *reuseCase) { c.to.Unsealed = true }, false},
		"only one of the two":      {func(c *reuseCase) { c.to.Sealed.Count = 1 }, false},
		"unsealed at their source": {func(c *reuseCase) { allPublic(c); c.from.Unsealed = true }, true},
	} {
		c := newReuseCase()
		c.to.Name = "other"
		test.change(&c)
		plan := Reuse(c.record(), c.to, c.suite)
		_, public := plan.Reused[0]
		if _, sealed := plan.Reused[2]; !public || sealed != test.reused {
			t.Errorf("%s: the public shard is reused: %t; the sealed one: %t", name, public, sealed)
		}
	}
}

func TestAReusedResultTakesItsNewPosition(t *testing.T) {
	c := newReuseCase()
	c.runs[1].FLOPs = 500
	c.suite[0], c.suite[1] = c.suite[1], c.suite[0]
	var got []string
	for _, r := range Reuse(c.record(), c.to, c.suite).Reused[0].Results {
		got = append(got, fmt.Sprint(r.Position, r.Score))
	}
	if want := []string{"0 0.5", "1 0.1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnInvalidArchiveFailsUnderAnyRules(t *testing.T) {
	c := newReuseCase()
	c.to.Rules.FLOPBudget++
	invalid := &contest.Failure{Reason: contest.InvalidSubmission}
	if plan := Reuse(contest.Record{Round: c.from, Failure: invalid}, c.to, c.suite); plan.Failure != invalid {
		t.Errorf("got %+v", plan)
	}
}
