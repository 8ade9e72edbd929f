package ranking

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"graderd/internal/contest"
)

func TestMeanCountsEveryMLPOnce(t *testing.T) {
	public, sealed := Tallies([]contest.Result{
		{Reason: contest.OK, Score: 1, FinalMSE: 10}, {Reason: contest.Crashed, Score: 2, FinalMSE: 2}, {Reason: contest.OK, Score: 6, FinalMSE: 60, Sealed: true},
	})
	if got := fmt.Sprint(Mean(public)); got != "1.5 6" {
		t.Errorf("over the public MLPs: %s", got)
	}
	if got := fmt.Sprint(Mean(public, sealed)); got != "3 24" {
		t.Errorf("over all: %s", got)
	}
}

func TestIntervalIsStudents(t *testing.T) {
	// The mean is 12 and its standard error the root of 1/2. With 4 degrees of freedom, t is 2.776445.
	low, high := Interval([]float64{10, 11, 12, 13, 14})
	if margin := 2.776445 * math.Sqrt(0.5); math.Abs(*low-12+margin) > 1e-6 || math.Abs(*high-12-margin) > 1e-6 {
		t.Errorf("got %v to %v", *low, *high)
	}
	if low, _ := Interval([]float64{0, 0, 9}); *low != 0 {
		t.Errorf("it begins at %v, which is no score", *low)
	}
	if low, high := Interval([]float64{1}); low != nil || high != nil {
		t.Error("one MLP has an interval")
	}
}

func TestTiesGoToTheEarlierSubmissionInAnyOrderOfArrival(t *testing.T) {
	at := func(minute int) time.Time { return time.Unix(int64(60*minute), 0) }
	entries := []Entry{
		{"a1", "a", 1, 2, at(0), nil, 0}, {"a2", "a", 2, 1, at(3), nil, 0}, {"a3", "a", 3, 1, at(4), nil, 0},
		{"b1", "b", 4, 1, at(2), nil, 0}, {"c1", "c", 6, 1, at(3), nil, 0}, {"c2", "c", 5, 1, at(3), nil, 0},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		var best []string
		for _, e := range Best(entries) {
			best = append(best, e.Submission)
		}
		if got := fmt.Sprint(best); got != "[b1 a2 c1]" {
			t.Fatal(got)
		}
	}
}
