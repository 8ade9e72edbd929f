package publish

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestThePageHasSixDigitsAndTheTruthsNoise(t *testing.T) {
	dir := written(t, func(r *Results) { r.TruthNoise = new(1.234e-9) })
	wantProblem(t, Verify(dir), "")
	for name, phrases := range map[string][]string{
		pageFile:    {"Its noise adds about", ">1.23e-09<", ">1.00000e-01<"},
		resultsFile: {`"truth_noise_mse": 1.234e-9`},
	} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		testbed.Must(t, err)
		for _, phrase := range phrases {
			if !strings.Contains(string(data), phrase) {
				t.Errorf("%s lacks %s:\n%.3000s", name, phrase, data)
			}
		}
	}
}

func TestAFigureThatDoesNotFollowIsNamedThoughEveryHashIsRight(t *testing.T) {
	for want, change := range map[string]func(*Entry){
		"but its MLPs give":                     func(e *Entry) { e.Score *= 1.00001 },
		"but the prediction and the truth give": func(e *Entry) { e.Results[3].FinalMSE /= 2 },
		"but the bill and the rules give":       func(e *Entry) { e.Results[3].FLOPs = testbed.Rules().FLOPBudget },
		"but its MSE and multiplier give":       func(e *Entry) { e.Results[3].Score /= 2 },
		"but its figures give time_exhausted":   func(e *Entry) { e.Results[3].Wall = 1000 },
		"but its prediction is not zeros":       func(e *Entry) { e.Results[3].Reason = contest.Raised },
		"the scores give it rank 1":             func(e *Entry) { e.Rank = 2 },
		"does not have one result for each MLP": func(e *Entry) { e.Results = e.Results[1:] },
	} {
		wantProblem(t, Verify(written(t, func(r *Results) { change(&r.Entries[0]) })), want)
	}
}

func TestOnlyOtherResultsReplaceAPublication(t *testing.T) {
	last := store.Publication{Content: "old", Digest: "second", Replaces: "first"}
	for name, c := range map[string]struct {
		last          store.Publication
		content, want string
	}{
		"the first":        {store.Publication{}, "new", ""},
		"the same results": {last, "old", "first"},
		"other results":    {last, "new", "second"},
	} {
		if got := nextPublication(c.last, c.content); got.Replaces != c.want || got.Content != c.content {
			t.Errorf("%s: got %+v, want it to replace %q", name, got, c.want)
		}
	}
}
