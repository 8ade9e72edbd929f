package report

import (
	"strings"
	"testing"

	"graderd/internal/contest"
)

func TestTheLargestDifferencesFromOfficialScoresComeFirst(t *testing.T) {
	imported := func(id string, score float64, official *float64) contest.Grading {
		g := contest.Grading{Submission: contest.Submission{ID: id, OfficialScore: official}, State: contest.Graded, Round: contest.Round{Public: contest.Part{Count: 1}}}
		g.Public.Add(contest.OK, score, score)
		return g
	}
	failed := imported("failed", 0, new(1.0))
	failed.State, failed.Failure = contest.Failed, &contest.Failure{Reason: contest.ImportFailed}
	var order []string
	official := NewOfficial("one", []contest.Grading{
		imported("unknown", 1, nil), imported("equal", 0, new(0.0)), imported("near", 11, new(10.0)), imported("half", 1e-6, new(2e-6)), failed, imported("zero", 1, new(0.0)),
	})
	for _, row := range official.Rows {
		order = append(order, row.ID+" "+row.Change())
	}
	if got := strings.Join(order, ", "); got != "failed -, zero -, half -50.00%, near +10.00%, equal -, unknown -" || JSON(&strings.Builder{}, official) != nil {
		t.Errorf("got %s", got)
	}
}

func TestNoisyTruthGetsAWarning(t *testing.T) {
	rules := &contest.Rulebook{Width: 1024, Depth: 16, FLOPBudget: 1 << 41, Flopscope: "0.12.3"}
	for samples, want := range map[int64][2]bool{0: {false, false}, 20: {true, true}, 100_000: {false, true}, 1e6: {false, false}} {
		noise := contest.Noise{Samples: samples}
		if got := [2]bool{NoiseWarning(noise, nil) != "", NoiseWarning(noise, rules) != ""}; got != want {
			t.Errorf("%d samples: got %v", samples, got)
		}
	}
}
