package scoring

// Blame. A failure may be the entry's or the host's, and only the entry's may be scored. Three things can
// spoil a run: stolen CPU time (noise.go), an ending that looks like a kill from outside (doubt.go), and a
// kill for the host's memory. Each earns a bounded number of further runs. They are counted apart, so that
// a noisy host cannot use up the run that a kill is owed. Residual time that the usual samples leave in doubt
// (residual.go, flags.go) earns one run with more of them, and a verdict near a limit (near.go) up to three.
// A repeat that differed from flopscope's own earns one without that shortcut.

import (
	"errors"
	"slices"

	"graderd/internal/contest"
)

// MaxRuns bounds the runs that noise may spoil in one attempt, and likewise those that end in doubt, or near a limit.
const MaxRuns = 3

// A Step is what follows a window.
type Step int

// The last three are faults of ours, and nothing of them is scored.
const (
	GoOn        Step = iota // with the next MLP
	Stands                  // the run is the entry's result
	AgainNoisy              // run the shard again, from its start
	AgainDoubt              // the same
	AgainCloser             // the same, with more samples of its stack
	AgainNear               // the same, with more probes of the host's speed
	AgainPriced             // the same, with every operation priced by flopscope
	AgainAlone              // the same, with the host to itself, since a neighbour may have had the memory
	TooBusy
	TooSmall
	Fault
)

// AgainHere reports whether the shard runs again in the same slot.
func (s Step) AgainHere() bool {
	return s == AgainNoisy || s == AgainDoubt || s == AgainCloser || s == AgainNear || s == AgainPriced
}

// A Past is what an attempt has been through before its present run.
type Past struct {
	Discarded                         []contest.Run
	Undecided                         []contest.Run // those of them that were whole and dense, and left a verdict near a limit
	Noisy, Doubted                    int
	Alone, Closely, Densely, PriceAll bool
	// Rough is for a participant's own machine, where a doubtful result is of more use than none.
	Rough bool
}

// A Ruling is a Step and its reason. With GoOn or Stands, a reason is a flag for the last MLP.
type Ruling struct {
	Step Step
	Why  string
}

// Blame rules on a run of a shard of so many MLPs, after its last result, its failed setup, or an error.
func Blame(rules contest.Rulebook, mlps int, past Past, run contest.Run, err error) Ruling {
	switch outOfMemory := errors.Is(err, contest.ErrHostMemory); {
	case outOfMemory && past.Alone:
		return Ruling{Step: TooSmall}
	case outOfMemory:
		return Ruling{Step: AgainAlone}
	case err != nil:
		return Ruling{Step: Fault}
	case run.Discrepancy() != "" && !past.PriceAll:
		return Ruling{AgainPriced, run.Discrepancy()}
	}

	var noise Disturbance
	var unclear, near string
	if run.Failure != nil {
		noise = SetupDisturbed(rules, run.Setups[len(run.Setups)-1])
	} else {
		last := run.Results[len(run.Results)-1]
		noise, unclear, near = Disturbed(rules, last), needsCloserLook(rules, last), nearLimit(rules, last, false)
	}
	switch {
	case noise.Text != "" && !past.Rough && past.Noisy < MaxRuns-1:
		return Ruling{AgainNoisy, noise.Text}
	case noise.Failed && !past.Rough:
		return Ruling{TooBusy, noise.Text}
	case unclear != "" && !past.Closely:
		return Ruling{AgainCloser, unclear}
	case near != "" && !past.Densely:
		return Ruling{AgainNear, near}
	case run.Failure == nil && len(run.Results) < mlps:
		return Ruling{GoOn, noise.Text}
	}
	// The whole run is seen first, so that an entry which feigns a kill at every MLP earns one further run, not one for each.
	if doubt := newDoubt(run, past.Discarded); doubt != "" && past.Doubted < MaxRuns-1 {
		return Ruling{AgainDoubt, doubt}
	}
	if open := past.undecided(rules, run); open != "" {
		return Ruling{AgainNear, open}
	}
	switch chance, text := understated(run.Results); {
	case chance < unlikelyRun && !past.Closely:
		return Ruling{AgainCloser, text}
	case chance < suspiciousRun:
		return Ruling{Stands, text}
	}
	return Ruling{Stands, noise.Text}
}

// After is the Past of the run that follows a discarded one.
func (p Past) After(step Step, run contest.Run) Past {
	switch step {
	case AgainAlone:
		return Past{Discarded: p.Discarded, Alone: true, Closely: p.Closely, Densely: p.Densely, PriceAll: p.PriceAll, Rough: p.Rough}
	case AgainPriced:
		p.PriceAll, p.Undecided = true, nil
	case AgainCloser:
		p.Closely = true
	case AgainNear:
		if p.Densely {
			p.Undecided = append(p.Undecided, run)
		}
		p.Densely = true
	case AgainDoubt:
		p.Doubted++
	default:
		p.Noisy++
		// A sampled figure from few samples is so far below the true time that a little noise explains it away.
		p.Closely = p.Closely || slices.ContainsFunc(run.Results, func(r contest.Result) bool { return r.Figures.Decided == contest.BySamples })
	}
	p.Discarded = append(p.Discarded, run)
	return p
}
