// Package scoring turns measurements into verdicts and scores. It is pure.
package scoring

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"graderd/internal/contest"
)

const multiplierFloor = 0.1

// Score judges one MLP. A failed one counts as a prediction of zeros at the full budget.
func Score(rules contest.Rulebook, mlp contest.MLP, m contest.Measurement) contest.Result {
	r := contest.Result{Name: mlp.Name, Measurement: m, Figures: figures(rules, m), Multiplier: 1, Sampling: mlp.Sampling}
	r.Residual = timing{m.Wall, r.Figures}.residual(rules, m)
	r.Compute = compute(rules, m, r.Residual)
	r.Reason = verdict(rules, m, r.Residual)
	r.Message = message(rules, r)

	prediction := m.Prediction
	if r.Reason == contest.OK {
		r.Multiplier = multiplier(rules, r.Compute)
	} else {
		prediction = make([]float32, len(mlp.Truth))
	}
	for layer := range rules.Depth {
		from, to := layer*rules.Width, (layer+1)*rules.Width
		r.LayerMSE = append(r.LayerMSE, mse(prediction[from:to], mlp.Truth[from:to]))
	}
	r.FinalMSE = mse(prediction[len(prediction)-rules.Width:], mlp.FinalTruth)
	r.Score = r.FinalMSE * r.Multiplier

	if r.Flag = suspicion(rules, m, r.Figures); r.Flag == "" && doubtful(r) {
		r.Flag = m.Doubt
	}
	return r
}

func compute(rules contest.Rulebook, m contest.Measurement, residual float64) float64 {
	return float64(m.FLOPs) + rules.Lambda*residual
}

func multiplier(rules contest.Rulebook, compute float64) float64 {
	return max(multiplierFloor, compute/float64(rules.FLOPBudget))
}

func verdict(rules contest.Rulebook, m contest.Measurement, residual float64) contest.Reason {
	switch {
	case m.OutOfMemory || m.OutOfArrayMemory:
		return contest.MemoryExhausted
	case m.BudgetRefused:
		return contest.BudgetExhausted
	case BilledWall(rules, m) > rules.WallLimit:
		return contest.TimeExhausted
	case residual > float64(rules.ResidualLimit):
		return contest.ResidualExhausted
	case compute(rules, m, residual) > float64(rules.FLOPBudget):
		return contest.CombinedBudgetExhausted
	case m.Crash != "":
		return contest.Crashed
	case m.Exception != nil:
		return contest.Raised
	case len(m.Prediction) != rules.Width*rules.Depth:
		return contest.BadShape
	case slices.ContainsFunc(m.Prediction, notFinite):
		return contest.NonFinite
	}
	return contest.OK
}

func notFinite(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }

// mse works in float64, in which the square of any float32 is finite.
func mse(prediction, truth []float32) float64 {
	errors := make([]float64, len(truth))
	for i := range errors {
		errors[i] = float64(prediction[i]) - float64(truth[i])
	}
	return floats.Dot(errors, errors) / float64(len(errors))
}

// ScoreFinalLayer judges what a published result holds: the final layer of an MLP that passed, and its bill.
// It also says which limit that bill breaks, if any. For an MLP that failed, final is nil.
func ScoreFinalLayer(rules contest.Rulebook, final, truth []float32, flops int64, wall, residual float64) (r contest.Result) {
	m := contest.Measurement{FLOPs: flops, Wall: wall, Prediction: final}
	r.Multiplier = 1
	if final == nil {
		final = make([]float32, len(truth))
	} else {
		rules.Depth = 1
		r.Reason, r.Multiplier = verdict(rules, m, residual), multiplier(rules, compute(rules, m, residual))
	}
	r.FinalMSE = mse(final, truth)
	r.Score = r.FinalMSE * r.Multiplier
	return r
}

// SetupFailure judges import and setup(). It returns nil if they went well.
func SetupFailure(rules contest.Rulebook, m contest.Measurement) *contest.Failure {
	f := &contest.Failure{Reason: contest.SetupFailed, Output: m.Output, Flag: m.Doubt}
	if m.Exception != nil {
		f.Traceback = m.Exception.Traceback
	}
	const both = "Importing the submission and calling setup()"
	switch {
	case m.OutOfMemory || m.OutOfArrayMemory:
		f.Message = memoryMessage(both, rules, m)
	case setupLate(rules, m):
		f.Reason = contest.SetupTimeout
		f.Message = fmt.Sprintf("%s took %.2f s or more; the limit is %.2f s. Compute tables beforehand and ship them as files.",
			both, BilledSetup(rules, m), rules.SetupTimeout) + standardNote(rules, m, m.Wall)
	case m.Crash != "":
		f.Message = crashMessage(both, m)
	case m.Exception == nil:
		return nil
	case m.Imported:
		f.Message = exceptionMessage("setup()", rules, *m.Exception)
	default:
		f.Reason = contest.ImportFailed
		f.Message = exceptionMessage("Importing the submission", rules, *m.Exception)
	}
	return f
}
