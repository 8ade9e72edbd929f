package report

import (
	"fmt"
	"math"
	"os/exec"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
)

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*want }

func TestMonteCarloScoreIsTheReferences(t *testing.T) {
	const script = `import sys
from whestbench.budget import ROUNDS, mc_at_bm
for name in sys.argv[1:]:
    print(mc_at_bm(0.2, ROUNDS[name]))`
	names := rulebook.BuiltIn()
	scores := strings.NewReader(testbed.Succeed(t, exec.Command(testbed.Path(".venv", "bin", "python"), append([]string{"-c", script}, names...)...)))
	for _, name := range names {
		var want float64
		_, err := fmt.Fscan(scores, &want)
		testbed.Must(t, err)
		rules, _ := rulebook.Named(name)
		if got := monteCarlo(rules, []float64{0.1, 0.3}); !near(got, want, 1e-12) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestLeaderboardCountsSealedMLPsOnceUnsealed(t *testing.T) {
	const perSample = 2*4*64*64 + 17*64 + 4*4*64
	for unsealed, want := range map[bool]struct {
		score  float64
		failed int
	}{false: {2, 1}, true: {4, 2}} {
		g, results := graded(result(contest.Crashed, 8, "third"))
		g.Round.Unsealed = unsealed
		s := standings(g, results) // whose variances equal its scores
		e := NewLeaderboard(s, Participant).Entries[0]
		if e.Rank != 1 || e.Score != want.score || e.Failed != want.failed || !near(*e.Ratio, 50e6/perSample, 1e-12) {
			t.Errorf("unsealed %v: got %+v with the ratio %v", unsealed, e, *e.Ratio)
		}
	}
}

func TestLeaderboardLeavesOutWhatItCannotWorkOut(t *testing.T) {
	g, results := graded()
	g.Submission.Participant, g.Round.Public.Count, g.Public.Done = "@team, \"a\"", 1, 1
	s := standings(g, results)
	s.Variances[0], s.Best[0].Score = 0, 4
	var out strings.Builder
	testbed.Must(t, NewLeaderboard(s, Participant).WriteCSV(&out))
	if _, row, _ := strings.Cut(out.String(), "\n"); row != `1,"'@team, ""a""",,0001-01-01T00:00:00Z,4,,,,40,0,1,1,false,,,true`+"\n" {
		t.Errorf("got %s", row)
	}
}
