package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"graderd/internal/ranking"
	"graderd/internal/testbed"
)

const scipyFigures = `import json, sys
import numpy as np
from scipy import stats
scores = np.array(json.load(sys.stdin))
intervals = [stats.ttest_rel(a, b).confidence_interval(0.95) for a, b in zip(scores, scores[1:])]
ranks = stats.bootstrap((np.arange(scores.shape[1]),), lambda mlps: stats.rankdata(scores[:, mlps].mean(axis=1)),
    vectorized=False, method="percentile", n_resamples=5000, rng=0).confidence_interval
print(json.dumps({"intervals": intervals, "low": ranks.low.tolist(), "high": ranks.high.tolist()}))`

func TestIntervalsAndRangesAgreeWithScipy(t *testing.T) {
	random, scores := rand.New(rand.NewPCG(1, 2)), make([][]float64, 20)
	for range 40 {
		difficulty := math.Exp(random.NormFloat64() / 2)
		for team := range scores {
			scores[team] = append(scores[team], 1e-6*difficulty*math.Exp(0.04*float64(team)+0.2*random.NormFloat64()))
		}
	}
	slices.SortFunc(scores, func(a, b []float64) int { return cmp.Compare(floats.Sum(a), floats.Sum(b)) })
	data, err := json.Marshal(scores)
	testbed.Must(t, err)
	python := exec.Command(testbed.Path(".venv", "bin", "python"), "-c", scipyFigures)
	python.Stdin = bytes.NewReader(data)
	var want struct {
		Intervals [][2]float64
		Low, High []float64
	}
	testbed.Must(t, json.Unmarshal([]byte(testbed.Succeed(t, python)), &want))
	for i, interval := range want.Intervals {
		if p := ranking.Pair(scores[i], scores[i+1]); math.Abs(*p.Low-interval[0])+math.Abs(*p.High-interval[1]) > 1e-15 {
			t.Errorf("ranks %d and %d differ by %g to %g, and for scipy by %v", i+1, i+2, *p.Low, *p.High, interval)
		}
	}
	// The two draw different suites, so an end may differ by a place.
	ranges := ranking.Ranges(scores)
	for i, r := range ranges {
		if math.Abs(float64(r.Low)-want.Low[i]) > 1 || math.Abs(float64(r.High)-want.High[i]) > 1 {
			t.Errorf("rank %d ranges over %v, and for scipy from %v to %v", i+1, r, want.Low[i], want.High[i])
		}
	}
	if middle := ranges[10]; middle.High-middle.Low < 3 || !slices.Equal(ranges, ranking.Ranges(scores)) {
		t.Errorf("the ranges %v leave no doubt, or differ from one drawing to the next", ranges)
	}
}
