package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/testbed"
)

// scipyChances gives, for each pair and each shift, the p-value of the hypothesis that A less B is that shift.
const scipyChances = `import json, sys
import numpy as np
from scipy import stats
def chance(pair, shift):
    differences = np.array(pair["A"]) - pair["B"] - shift
    return stats.permutation_test((differences,), np.mean, permutation_type="samples", n_resamples=5000, rng=0).pvalue
print(json.dumps([[chance(pair, shift) for shift in pair["Shifts"]] for pair in json.load(sys.stdin)]))`

func TestPairedIntervalsAgreeWithScipy(t *testing.T) {
	type pair struct{ A, B, Shifts []float64 }
	var pairs []pair
	random := rand.New(rand.NewPCG(1, 2))
	for _, mlps := range []int{6, 7, 8, 9, 10, 11, 50, 100} {
		var p pair
		for range mlps {
			difficulty := random.NormFloat64() / 2
			p.A = append(p.A, math.Exp(difficulty+0.2*random.NormFloat64()))
			p.B = append(p.B, math.Exp(difficulty+0.2*random.NormFloat64()+0.1))
		}
		p.B[3] = 1000 // a failure
		const nudge = 1e-8
		paired := ranking.Pair(p.A, p.B)
		p.Shifts = []float64{*paired.Low - nudge, *paired.Low + nudge, *paired.High + nudge, *paired.High - nudge}
		pairs = append(pairs, p)
	}
	data, err := json.Marshal(pairs)
	testbed.Must(t, err)
	python := exec.Command(testbed.Path(".venv", "bin", "python"), "-c", scipyChances)
	python.Stdin = bytes.NewReader(data)
	var chances [][]float64
	testbed.Must(t, json.Unmarshal([]byte(testbed.Succeed(t, python)), &chances))
	for i, p := range pairs {
		// Up to 10 MLPs both try every split. Beyond, each draws its own.
		slack := 0.0
		if len(p.A) > 10 {
			slack = 0.025
		}
		for end := range slices.Chunk(chances[i], 2) {
			if outside, inside := end[0], end[1]; outside > 0.05+slack || inside <= 0.05-slack {
				t.Errorf("%d MLPs: scipy's p is %v just outside the interval and %v just inside; want 0.05 between them", len(p.A), outside, inside)
			}
		}
	}
}

// scored makes a grading that has passed its MLPs with these scores.
func scored(id int64, scores []float64) contest.Standing {
	g, _ := graded()
	g.ID, g.Public, g.Round.Public.Count = id, contest.Tally{}, len(scores)
	g.Submission.ID, g.Submission.Participant = fmt.Sprint(id), fmt.Sprint(id)
	for _, score := range scores {
		g.Public.Add(contest.OK, score, score)
	}
	return contest.Standing{Grading: g, Score: stat.Mean(scores, nil), Prize: true, Positions: g.Round.Positions(false), Scores: scores}
}

func TestTieMarksAndLikelyRanksAgree(t *testing.T) {
	s := contest.Standings{Variances: make([]float64, 50)}
	for id, team := range []struct{ usual, first float64 }{{1e-5, 1e-5}, {2e-5, 0.3}, {4e-5, 0.31}, {3e-5, 0.4}} {
		scores := slices.Repeat([]float64{team.usual}, 50)
		scores[0] = team.first
		s.Best = append(s.Best, scored(int64(id), scores))
	}
	s.Round = s.Best[0].Grading.Round
	var rows []string
	for _, e := range NewLeaderboard(s, Participant).Entries {
		rows = append(rows, fmt.Sprint(e.Ranks(), " ", e.TiedWithNext))
	}
	if got, want := strings.Join(rows, ", "), "1 false, 2 false, 3 to 4 true, 3 to 4 false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestComparisonSaysWhenItHasTooFewMLPs(t *testing.T) {
	for mlps, want := range map[int]string{
		5: "5 MLPs cannot tell a and b apart; that takes at least 6.",
		6: "a is better than b, by more than chance explains.",
	} {
		c := Comparison{Paired: ranking.Pair(slices.Repeat([]float64{1}, mlps), slices.Repeat([]float64{2}, mlps))}
		c.A.ID, c.B.ID = "a", "b"
		if got := c.Conclusion(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
