package ranking

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"graderd/internal/contest"
)

func TestPlacesAndRanks(t *testing.T) {
	const first, second = 10, 20
	for name, c := range map[string]struct {
		scores []float64 // of a, b, c and so on
		tied   map[string]contest.TieScores
		ties   [][]string
		want   string
	}{
		"equal scores":         {[]float64{1, 1, 2}, nil, nil, "a1 b1 c3"},
		"a decision":           {[]float64{1, 2, 3, 4}, nil, [][]string{{"b", "c"}}, "a1 b2 c2 d4"},
		"not over another":     {[]float64{1, 2, 3}, nil, [][]string{{"a", "c"}}, "a1 b2 c3"},
		"a tie-break":          {[]float64{1, 2, 3}, map[string]contest.TieScores{"a": {first: 9}, "c": {first: 8}}, nil, "c1 b2 a3"},
		"of equal scores":      {[]float64{1, 1}, map[string]contest.TieScores{"a": {first: 9}, "b": {first: 8}}, nil, "b1 a2"},
		"that ends level":      {[]float64{1, 2}, map[string]contest.TieScores{"a": {first: 9}, "b": {first: 9}}, nil, "a1 b1"},
		"the later one counts": {[]float64{1, 2}, map[string]contest.TieScores{"a": {first: 9, second: 7}, "b": {first: 8, second: 8}}, nil, "a1 b2"},
	} {
		var entries []Entry
		for i, score := range c.scores {
			id := string(rune('a' + i))
			entries = append(entries, Entry{Submission: id, Participant: id, Score: score, TieScores: c.tied[id]})
		}
		all := []string{"a", "b", "c"}
		var got []string
		for _, e := range Place(entries, []contest.Extension{{First: first, Submissions: all}, {First: second, Submissions: all}}, c.ties) {
			got = append(got, fmt.Sprint(e.Submission, e.Rank))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAWiderTieBreakDoesNotUndoANarrowerOneInEitherOrder(t *testing.T) {
	narrow, wide := contest.Extension{First: 1, Submissions: []string{"a", "b"}}, contest.Extension{First: 2, Submissions: []string{"a", "b", "c"}}
	entries := []Entry{
		{Submission: "a", Participant: "a", Score: 2, TieScores: contest.TieScores{1: 1, 2: 2}},
		{Submission: "b", Participant: "b", Score: 1, TieScores: contest.TieScores{1: 2, 2: 1}},
		{Submission: "c", Participant: "c", Score: 3, TieScores: contest.TieScores{2: 3}},
	}
	for _, order := range [][]contest.Extension{{narrow, wide}, {wide, narrow}} {
		if winner := Place(entries, order, nil)[0].Submission; winner != "a" {
			t.Errorf("after %v, %s wins", order, winner)
		}
	}
}

func TestAPrizeGoesToTheNextWhoIsEligible(t *testing.T) {
	if got := fmt.Sprint(PrizeRanks([]int{1, 2, 2, 2, 5}, []bool{false, true, false, true, true})); got != "[0 1 0 1 3]" {
		t.Errorf("got %s", got)
	}
}

func TestATieBreakChangesNoScore(t *testing.T) {
	extensions := []contest.Extension{{First: 1, Count: 1, Submissions: []string{"a", "b"}}, {First: 2, Count: 1}}
	scores := ByMLP{0: 1, 1: 8, 2: 3}
	if got := fmt.Sprint(scores.Score(extensions), scores.TieScores(extensions, "a"), scores.TieScores(extensions, "c")); got != "2 map[1:4] map[]" {
		t.Errorf("got %s", got)
	}
}

func TestTheEstimatedMLPsSeparateFourTimesInFive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	differences := func(n int) (a, b []float64) {
		for range n {
			a = append(a, 0.25+random.NormFloat64())
		}
		return a, make([]float64, n)
	}
	needed, known := MLPsToSeparate(differences(20_000))
	separated := 0
	for range 200 {
		if Pair(differences(needed)).Clear() {
			separated++
		}
	}
	if !known || separated < 145 || separated > 175 {
		t.Errorf("%d MLPs separated them %d times in 200", needed, separated)
	}
	if _, known := MLPsToSeparate([]float64{1, 2}, []float64{1, 2}); known {
		t.Error("equal entries have an estimate")
	}
}
