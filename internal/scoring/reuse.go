package scoring

// A measurement holds no judgement, so a run need not be repeated for a change that the entry cannot see.

import (
	"cmp"
	"slices"

	"graderd/internal/contest"
)

// Reuse judges a stored grading's runs again for another round, or for its own after an amendment.
// A shard that the Plan has no outcome for must run. That is so after a change that the entry can see,
// for a run that a limit cut short which is now looser, and where a prediction is needed but not stored.
func Reuse(stored contest.Record, to contest.Round, suite contest.Suite) contest.Plan {
	plan := contest.Plan{Reused: map[int]contest.StoredOutcome{}}
	if f := stored.Failure; f != nil && f.Reason == contest.InvalidSubmission {
		plan.Failure = f
	}
	if plan.Failure != nil || visible(stored.Round) != visible(to) || to.AwaitsStandard && !stored.Round.AwaitsStandard {
		return plan
	}
	u := newReuser(stored, to, suite)
	for _, span := range to.Spans() {
		outcome, ok := u.shard(span)
		if !ok {
			continue
		}
		plan.Reused[span.First] = outcome
		if outcome.Failure != nil && !span.Sealed {
			return contest.Plan{Failure: outcome.Failure, Reused: map[int]contest.StoredOutcome{span.First: outcome}}
		}
	}
	return plan
}

type conditions struct {
	contest.Rulebook
	cores int
}

// visible is all of a round that an entry can notice while it runs. A key that is added later counts as such.
func visible(round contest.Round) conditions {
	r := round.Rules
	r.Name, r.Lambda, r.WallLimit, r.ResidualLimit, r.SetupTimeout = "", 0, 0, 0, 0
	r.ReferenceSpeed, r.ReferenceVaried, r.ReferenceGFLOPS = 0, 0, 0
	return conditions{r, round.Cores}
}

// An identity is what an entry is given of an MLP.
type identity struct {
	weights string
	seed    int64
}

// A location is where an MLP was run.
type location struct {
	contest.Span
	position, index int
}

// A reuser judges the runs of one stored grading for another round.
type reuser struct {
	stored    contest.Record
	to        contest.Round
	suite     contest.Suite
	locations map[identity]location
}

func newReuser(stored contest.Record, to contest.Round, suite contest.Suite) reuser {
	u := reuser{stored, to, suite, map[identity]location{}}
	for _, span := range stored.Round.Spans() {
		if _, done := stored.Shards[span.First]; done {
			for index, position := range span.Positions(stored.Round.Dropped()) {
				mlp := stored.Suite[position]
				u.locations[identity{mlp.WeightsSHA256, mlp.Seed}] = location{span, position, index}
			}
		}
	}
	return u
}

func (u reuser) shard(span contest.Span) (outcome contest.StoredOutcome, ok bool) {
	var seen []int
	ok = true
	for _, position := range span.Positions(u.to.Dropped()) {
		mlp := u.suite[position]
		at, ran := u.locations[identity{mlp.WeightsSHA256, mlp.Seed}]
		if !ran || u.wouldShow(at.Span, span) {
			return outcome, false
		}
		was := u.stored.Shards[at.First]
		if !slices.Contains(seen, at.First) {
			seen = append(seen, at.First)
			outcome.Host, outcome.Image, outcome.Calibration = was.Host, was.Image, was.Calibration
			outcome.Setups = append(outcome.Setups, was.Setups...)
			var enough bool
			outcome.Failure, enough = u.setups(was.Run)
			if outcome.Failure != nil || !enough {
				outcome.Results = nil
				return outcome, enough
			}
		}
		if at.index >= len(was.Results) {
			return outcome, false
		}
		old := was.Results[at.index]
		old.Position, old.Sealed = position, span.Sealed
		result, enough := u.result(old, u.stored.Suite[at.position], mlp)
		outcome.Results = append(outcome.Results, result)
		ok = ok && enough
	}
	return outcome, ok
}

// wouldShow reports whether using a stored shard's run for a new shard could give away MLPs that are still sealed. Their worker may have
// told of them in anything that it returned. So the run may only go where all of them are sealed too, and are unsealed along with it.
func (u reuser) wouldShow(stored, span contest.Span) bool {
	from := u.stored.Round
	switch {
	case !stored.Sealed || from.Unsealed || from.Name == u.to.Name:
		return false
	case !span.Sealed || u.to.Unsealed:
		return true
	}
	staysSealed := map[string]bool{}
	for _, position := range u.to.Positions(true) {
		staysSealed[u.suite[position].WeightsSHA256] = true
	}
	return slices.ContainsFunc(stored.Positions(from.Dropped()), func(position int) bool {
		return !staysSealed[u.stored.Suite[position].WeightsSHA256]
	})
}

func (u reuser) setups(run contest.Run) (_ *contest.Failure, enough bool) {
	for _, m := range run.Setups {
		if !u.convertible(m.Speed) {
			return nil, false
		}
		if failure := SetupFailure(u.to.Rules, m); failure != nil {
			return failure, !SetupDisturbed(u.to.Rules, m).Failed
		}
	}
	return nil, run.Failure == nil // or else it was stopped for a lateness that is none now
}

// convertible reports whether times that were measured at a speed can be billed in the seconds of the new standard host.
func (u reuser) convertible(speed contest.Speed) bool {
	reference := u.to.Rules.ReferenceSpeed
	if reference == 0 || reference == u.stored.Round.Rules.ReferenceSpeed {
		return true
	}
	return speed.Index != 0 && contest.SpeedFits(speed.Index, reference)
}

// result reports whether the stored run is enough to judge the MLP.
func (u reuser) result(old contest.Result, was, mlp contest.MLP) (r contest.Result, enough bool) {
	before, rules, m := u.stored.Round.Rules, u.to.Rules, old.Measurement
	r = Score(rules, mlp, m)
	r.Measurement.Prediction = nil
	r.Position, r.Sealed, r.Runs, r.Machine, r.Prediction = old.Position, old.Sealed, old.Runs, old.Machine, old.Prediction
	r.Setup = old.Setup
	old.Figures = r.Figures // the first release stored none
	stopped := old.Reason == contest.TimeExhausted && old.Prediction == "" && m.Exception == nil && m.Returned == nil
	if stopped && r.Reason != contest.TimeExhausted || m.Stalled > 0 && rules.LongestResidual()/rules.Scale(m.Speed) > before.LongestResidual()/before.Scale(m.Speed) {
		return r, false
	}

	// Where the errors are known already, the prediction is not needed.
	passes := r.Reason == contest.OK || r.Reason == contest.BadShape && len(m.Prediction) == 0 && m.Returned == nil
	switch {
	case !passes || old.Reason == contest.BadShape:
	case old.Reason == contest.NonFinite:
		r.Reason, r.Message = old.Reason, old.Message
	case old.Reason == contest.OK && SameTruth(was, mlp):
		r.Reason, r.Message, r.LayerMSE, r.FinalMSE = contest.OK, "", old.LayerMSE, old.FinalMSE
		r.Multiplier = multiplier(rules, r.Compute)
		r.Score = r.FinalMSE * r.Multiplier
	case r.Reason != contest.OK:
		return r, false
	}

	if needsMoreRuns(rules, r) && !needsMoreRuns(before, old) {
		return r, false
	}

	// A failure that the host's noise explains is never scored. Lesser doubts are for an admin.
	noise := Disturbed(rules, r)
	r.Flag = cmp.Or(old.Flag, r.Flag, noise.Text)
	return r, !noise.Failed || Disturbed(before, old).Failed
}

// needsMoreRuns reports whether a new grading would not stop at a run like this one.
func needsMoreRuns(rules contest.Rulebook, r contest.Result) bool {
	m := r.Measurement
	coarse := m.Samples != nil && m.Samples.Interval > contest.SampleInterval.Seconds()/2
	return coarse && needsCloserLook(rules, r) != "" || nearLimit(rules, r, m.Speed.Dense) != ""
}

// SameTruth reports whether a prediction has the same errors on both.
func SameTruth(a, b contest.MLP) bool {
	return slices.Equal(a.Truth, b.Truth) && slices.Equal(a.FinalTruth, b.FinalTruth)
}
