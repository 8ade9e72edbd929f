package ranking

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// board has teams that meet the same hard and easy MLPs, best first. Each is worse than the last by about a step.
func board(random *rand.Rand, teams, mlps int, step, noise, failures float64) [][]float64 {
	scores := make([][]float64, teams)
	for range mlps {
		difficulty := random.NormFloat64() / 2
		for team := range scores {
			score := 1e-6 * math.Exp(difficulty+step*float64(team)+noise*random.NormFloat64())
			if random.Float64() < failures {
				score = 0.5
			}
			scores[team] = append(scores[team], score)
		}
	}
	slices.SortFunc(scores, func(a, b []float64) int { return cmp.Compare(floats.Sum(a), floats.Sum(b)) })
	return scores
}

func constant(score float64, mlps int) []float64 { return slices.Repeat([]float64{score}, mlps) }

func TestOneFailureDoesNotHideAWinOnEveryMLP(t *testing.T) {
	for failed := range 50 {
		a, b := constant(1e-5, 50), constant(2e-5, 50)
		b[failed] = 0.33
		p := Pair(a, b)
		if !p.Clear() || *p.Low > p.Difference || math.Abs(*p.High+1e-5) > 1e-18 {
			t.Fatalf("B failed MLP %d: got %g, from %g to %g; want it to end at -1e-05", failed, p.Difference, *p.Low, *p.High)
		}
	}
}

func TestNarrowWinsDoNotOutweighAFailure(t *testing.T) {
	a, b := constant(1e-5, 50), constant(2e-5, 50)
	a[7] = 0.33
	if p := Pair(a, b); p.Clear() || p.Wins != 49 || p.Difference <= 0 {
		t.Errorf("got %+v, from %g to %g", p, *p.Low, *p.High)
	}
}

func TestItTakesSixMLPsToTellEntriesApart(t *testing.T) {
	for mlps := 1; mlps <= 12; mlps++ {
		a, b := constant(1, mlps), constant(3, mlps)
		enough := mlps >= 6
		if p := Pair(a, b); p.Clear() != enough || (p.Low != nil) != enough || p.Difference != -2 {
			t.Errorf("%d MLPs: got %+v", mlps, p)
		}
		if first := Ranges([][]float64{a, b})[0]; (first.High == 1) != enough {
			t.Errorf("%d MLPs: the better ranges over %v", mlps, first)
		}
	}
}

func TestEqualScoresShareAllTheirPlaces(t *testing.T) {
	same := []float64{0.1, 0.7, 0.3, 0.9, 0.2, 0.6, 0.4}
	if p := Pair(same, same); p.Clear() || *p.Low != 0 || *p.High != 0 || p.Ties != 7 {
		t.Errorf("got %+v", p)
	}
	got := fmt.Sprint(Ranges([][]float64{constant(0, 7), same, same, same, constant(1, 7)}))
	if want := "[{1 1 false} {2 4 true} {2 4 true} {2 4 false} {5 5 false}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnePairOfEqualEntriesInTwentySeemsToDiffer(t *testing.T) {
	const pairs = 1000
	for _, c := range []struct {
		mlps     int
		failures float64
	}{{8, 0}, {20, 0}, {50, 0.02}} {
		random := rand.New(rand.NewPCG(1, 2))
		s, alarms := newSplits(c.mlps), 0
		for range pairs {
			scores := board(random, 2, c.mlps, 0, 1, c.failures)
			if s.leads(s.means(scores[0]), s.means(scores[1])) {
				alarms++
			}
		}
		if alarms < 35 || alarms > 65 {
			t.Errorf("%+v: %d of %d pairs seem to differ; want about 50", c, alarms, pairs)
		}
		t.Logf("%+v: %d of %d", c, alarms, pairs)
	}
}

func TestRangesCountTheEntriesThatPairTellsApart(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, mlps := range []int{1, 5, 6, 10, 11, 50} {
		scores := board(random, 10, mlps, 0.1, 0.2, 0.01)
		for i, got := range Ranges(scores) {
			low, high := 1, len(scores)
			for j := range scores {
				p := Pair(scores[i], scores[j])
				switch {
				case !p.Clear():
				case *p.Low > 0 && j < i:
					low++
				case *p.High < 0 && j > i:
					high--
				default:
					t.Errorf("%d MLPs: of ranks %d and %d, the worse mean is clearly better", mlps, i+1, j+1)
				}
			}
			if got.Low != low || got.High != high {
				t.Errorf("%d MLPs: rank %d ranges over %v, and by its pairs from %d to %d", mlps, i+1, got, low, high)
			}
		}
	}
}

// Published folders of format 2 rest on these bits.
func TestTheIntervalIsTheSameOnEveryCPU(t *testing.T) {
	var a, b []float64
	for mlp := range 100 {
		a = append(a, 1/float64(3+mlp*7%31))
		b = append(b, 1/float64(3+mlp*5%37))
	}
	p := Pair(a, b)
	if got, want := fmt.Sprint(*p.Low, p.Difference, *p.High), "-0.0087141316951682 0.00945472906713169 0.0275640484974021"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkRanges(b *testing.B) {
	for _, teams := range []int{300, 1000, 3000} {
		// The worst team's score is e to the spread times the best's.
		for name, c := range map[string]struct{ spread, noise float64 }{"equal": {0, 0.3}, "spread": {7, 0.3}, "close": {0.3, 0.01}} {
			scores := board(rand.New(rand.NewPCG(1, 2)), teams, 100, c.spread/float64(teams), c.noise, 0.001)
			b.Run(fmt.Sprint(name, "-", teams), func(b *testing.B) {
				for b.Loop() {
					Ranges(scores)
				}
			})
		}
	}
}
