package scoring

import (
	"errors"
	"fmt"
	"testing"

	"graderd/internal/contest"
)

func TestWhoseFaultAnEndingIs(t *testing.T) {
	rules := contest.Rulebook{FLOPBudget: 1000, WallLimit: 10, ResidualLimit: 1, SetupTimeout: 1}
	mlp := func(reason contest.Reason, m contest.Measurement) contest.Run {
		return contest.Run{Results: []contest.Result{{Reason: reason, Multiplier: multiplierFloor, Measurement: m}}}
	}
	setup := func(m contest.Measurement) contest.Run {
		return contest.Run{Setups: []contest.Measurement{m}, Failure: SetupFailure(rules, m)}
	}
	var (
		passed      = mlp(contest.OK, contest.Measurement{Wall: 1})
		late        = mlp(contest.TimeExhausted, contest.Measurement{Wall: 11})
		robbed      = mlp(contest.TimeExhausted, contest.Measurement{Wall: 11, Stolen: 5})
		maybeRobbed = mlp(contest.TimeExhausted, contest.Measurement{Wall: 10.01, Stolen: 0.1})
		killed      = mlp(contest.Crashed, contest.Measurement{Doubt: "as if killed"})
		lateSetup   = setup(contest.Measurement{Wall: 2})
		robbedSetup = setup(contest.Measurement{Wall: 2, Stolen: 1.5})
		killedSetup = setup(contest.Measurement{Crash: "it ended", Doubt: "as if killed"})
		hostMemory  = fmt.Errorf("start: %w", contest.ErrHostMemory)
	)
	for name, c := range map[string]struct {
		mlps int
		past Past
		run  contest.Run
		err  error
		want Step
		why  bool
	}{
		"a pass, with more to do":         {2, Past{}, passed, nil, GoOn, false},
		"the last pass":                   {1, Past{}, passed, nil, Stands, false},
		"its own lateness":                {1, Past{}, late, nil, Stands, false},
		"its own late setup":              {2, Past{}, lateSetup, nil, Stands, false},
		"stolen time":                     {2, Past{Noisy: 1}, robbed, nil, AgainNoisy, true},
		"stolen time, a third time":       {2, Past{Noisy: 2}, robbed, nil, TooBusy, true},
		"stolen time in setup":            {1, Past{}, robbedSetup, nil, AgainNoisy, true},
		"the same, a third time":          {1, Past{Noisy: 2}, robbedSetup, nil, TooBusy, true},
		"perhaps stolen time":             {1, Past{}, maybeRobbed, nil, AgainNoisy, true},
		"perhaps, a third time":           {1, Past{Noisy: 2}, maybeRobbed, nil, Stands, true},
		"perhaps, with more to do":        {2, Past{Noisy: 2}, maybeRobbed, nil, GoOn, true},
		"stolen time at home":             {1, Past{Rough: true}, robbed, nil, Stands, true},
		"a late setup after a good one":   {1, Past{}.After(AgainCloser, passed), lateSetup, nil, AgainDoubt, true},
		"a kill waits for the run's end":  {2, Past{}, killed, nil, GoOn, false},
		"a kill":                          {1, Past{}, killed, nil, AgainDoubt, true},
		"a kill after noise":              {1, Past{Noisy: 2}, killed, nil, AgainDoubt, true},
		"a kill at the same place again":  {1, Past{}.After(AgainDoubt, killed), killed, nil, Stands, false},
		"a third kill at any place":       {1, Past{Doubted: 2}, killed, nil, Stands, false},
		"a kill in setup":                 {2, Past{}, killedSetup, nil, AgainDoubt, true},
		"a kill in setup again":           {2, Past{}.After(AgainDoubt, killedSetup), killedSetup, nil, Stands, false},
		"the host's memory":               {1, Past{}, contest.Run{}, hostMemory, AgainAlone, false},
		"the host's memory, when alone":   {1, Past{}.After(AgainAlone, passed), contest.Run{}, hostMemory, TooSmall, false},
		"any other error, after a result": {1, Past{}, passed, errors.New("no containerd"), Fault, false},
	} {
		if got := Blame(rules, c.mlps, c.past, c.run, c.err); got.Step != c.want || (got.Why != "") != c.why {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
