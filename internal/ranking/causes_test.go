package ranking

import (
	"fmt"
	"testing"

	"graderd/internal/contest"
)

func TestEachMoveHasItsCause(t *testing.T) {
	mark := func(flops, budget int64, priced, mse float64) MLPScore {
		compute := float64(flops) + priced
		return MLPScore{contest.OK, flops, budget, compute, mse, mse * max(0.1, compute/float64(budget))}
	}
	failed := func(reason contest.Reason, mse float64) MLPScore { return MLPScore{reason, 7, 1000, 7, mse, mse} }
	usual := mark(200, 1000, 0, 3)
	for want, all := range map[string][]struct {
		before, after MLPScore
		sameTruth     bool
	}{
		"[]":                   {{usual, usual, true}, {mark(10, 1000, 0, 3), mark(20, 1000, 5, 3), true}, {failed(contest.Raised, 1), failed(contest.Crashed, 1), true}},
		"[verdict]":            {{usual, failed(contest.Raised, 9), true}},
		"[bill]":               {{usual, mark(300, 1000, 0, 3), true}},
		"[residual time]":      {{usual, mark(200, 1000, 260, 3), true}},
		"[residual time bill]": {{usual, mark(201, 1000, 260, 3), true}},
		"[budget]":             {{usual, mark(200, 500, 0, 3), true}},
		"[truth]":              {{usual, mark(200, 1000, 0, 0.7), false}, {failed(contest.Raised, 1), failed(contest.Raised, 2), false}, {usual, mark(200, 1000, 0, 0), false}},
		"[prediction]":         {{usual, mark(200, 1000, 0, 0.7), true}},
	} {
		for _, c := range all {
			causes := Causes{}
			if causes.Add(c.before, c.after, c.sameTruth); fmt.Sprint(causes.List()) != want {
				t.Errorf("%+v: got %v, want %s", c, causes, want)
			}
		}
	}
}
