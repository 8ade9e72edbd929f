package report

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
)

func result(reason contest.Reason, score float64, text string) contest.Result {
	return contest.Result{
		Name: text, Reason: reason, Message: text, Flag: "suspicious", Score: score, FinalMSE: 10 * score, Multiplier: 0.1,
		LayerMSE: []float64{score, score, score, 10 * score}, Compute: score, Residual: score / 1000, Sampling: &contest.Breakdown{Wall: score},
		Measurement: contest.Measurement{
			FLOPs: int64(score), Wall: score / 100, Output: text, PeakMemory: int64(score), Exception: &contest.Exception{Traceback: text},
			Operations: map[string]contest.Operation{text: {FLOPs: int64(score), Calls: 1}},
		},
	}
}

// graded makes a grading of two public MLPs, which score 1 and 3, and the given sealed ones.
func graded(sealed ...contest.Result) (contest.Grading, []contest.Result) {
	g := contest.Grading{State: contest.Graded, Round: contest.Round{
		Name: "main", Rules: testbed.Rules(), Cores: 1, Dataset: "/srv/our data",
		Public: contest.Part{Ranges: []string{"full:0-1"}, Count: 2}, Sealed: contest.Part{Ranges: []string{"full:2-9"}, Count: len(sealed)},
	}}
	results := append([]contest.Result{result(contest.OK, 1, "first"), result(contest.Raised, 3, "second")}, sealed...)
	for i := range results {
		r, tally := &results[i], &g.Public
		if r.Position, r.Sealed = i, i >= 2; r.Sealed {
			tally = &g.Sealed
		}
		tally.Add(r.Reason, r.Score, r.FinalMSE)
	}
	return g, results
}

func standings(g contest.Grading, results []contest.Result) contest.Standings {
	best := contest.Standing{Grading: g, Prize: true}
	for i, r := range results {
		best.Positions, best.Scores = append(best.Positions, i), append(best.Scores, r.Score)
	}
	best.Score = stat.Mean(best.Scores[:g.Round.Ranked()], nil)
	return contest.Standings{Round: g.Round, Variances: slices.Clone(best.Scores), Best: []contest.Standing{best}}
}

// everything is each view of a grading, in each format.
func everything(t *testing.T, g contest.Grading, results []contest.Result, audience Audience) string {
	t.Helper()
	var out bytes.Buffer
	r := New(g, results, audience)
	testbed.Must(t, JSON(&out, r))
	testbed.Must(t, r.WriteText(&out))
	if g.State == contest.Graded {
		board := NewLeaderboard(standings(g, results), Participant)
		testbed.Must(t, JSON(&out, board))
		testbed.Must(t, board.WriteText(&out))
		testbed.Must(t, board.WriteCSV(&out))
	}
	return out.String()
}

func TestParticipantsViewDependsOnSealedMLPsOnlyByTheirCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	views := func(audience Audience, unsealed bool) string {
		reasons := []contest.Reason{contest.OK, contest.OK, contest.Raised, contest.TimeExhausted}
		var sealed []contest.Result
		for _, i := range random.Perm(len(reasons)) {
			sealed = append(sealed, result(reasons[i], 1e6*random.Float64(), fmt.Sprint(random.Int())))
		}
		g, results := graded(sealed...)
		g.Round.Unsealed = unsealed
		return everything(t, g, results, audience)
	}
	for range 20 {
		if diff := cmp.Diff(views(Participant, false), views(Participant, false)); diff != "" {
			t.Fatal(diff)
		}
	}
	for audience, unsealed := range map[Audience]bool{Admin: false, Participant: true} {
		if cmp.Equal(views(audience, unsealed), views(audience, unsealed)) {
			t.Errorf("sealed MLPs are hidden from audience %d, with unsealed = %v", audience, unsealed)
		}
	}
}

func TestUnfinishedGradingTellsNothingOfSealedMLPs(t *testing.T) {
	for _, state := range []contest.State{contest.Queued, contest.Running, contest.Parked, contest.Cancelled, contest.Failed} {
		var views []string
		for _, reason := range []contest.Reason{contest.OK, contest.Crashed} {
			g, results := graded(result(reason, 5, "third"))
			g.State, g.Sealed.Done = state, len(views)
			if state == contest.Failed {
				text := string(reason)
				g.FailedSealed, g.Failure = true, &contest.Failure{Reason: contest.SetupFailed, Message: text, Traceback: text, Output: text}
			}
			views = append(views, everything(t, g, results, Participant))
		}
		if diff := cmp.Diff(views[0], views[1]); diff != "" {
			t.Errorf("%s: %s", state, diff)
		}
	}
}

func TestSummaryCountsWhatTheAudienceMaySee(t *testing.T) {
	g, results := graded(result(contest.TimeExhausted, 8, "third"))
	for audience, want := range map[Audience]string{
		Participant: "2 20 2 Graded: 1 of 2 public MLPs passed (1 exception); 0 of 1 sealed MLP passed (1 time_exhausted).",
		Admin:       "4 40 3 Graded: 1 of 3 MLPs passed (1 exception, 1 time_exhausted).",
	} {
		r := New(g, results, audience)
		s := r.Submission
		if got := fmt.Sprintf("%v %v %d %s", *s.Score, *s.FinalMSE, s.Total, s.Message); got != want || r.Results.Score != *s.Score {
			t.Errorf("got %s and a score of %v, want %s", got, r.Results.Score, want)
		}
	}
}

func TestOnlyAdminsSeeHowResidualTimeWasChecked(t *testing.T) {
	g, results := graded()
	g.Round.Unsealed = true
	for audience, want := range map[Audience]bool{Participant: false, Admin: true} {
		all := everything(t, g, results, audience)
		if strings.Contains(all, "suspicious") != want || strings.Contains(all, "allowance_s") != want {
			t.Errorf("audience %d sees:\n%s", audience, all)
		}
	}
}

func TestWarningBeginsAtNineTenthsOfEachLimit(t *testing.T) {
	rules := testbed.Rules()
	near := MLP{Measured: Measured{FLOPs: 45_000_000, PeakMemory: 256 << 20, PeakArrayMemory: 461 << 20}, Billed: Billed{Wall: 4.5, Residual: 0.38}}
	want := []string{
		"used 90% of the limit on compute", "used 90% of the limit on wall time", "used 95% of the limit on residual time",
		"used 100% of the limit on Python memory", "used 90% of the limit on array memory",
	}
	if got := warnings(rules, near); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	below := MLP{Measured: Measured{FLOPs: 44_999_999, Wall: 5, Residual: 0.4, PeakMemory: 230 << 20, PeakArrayMemory: 460 << 20}, Billed: Billed{Wall: 4.49, Residual: 0.35}}
	if got := warnings(rules, below); got != nil {
		t.Errorf("below nine tenths, got %q", got)
	}
	rules.Lambda, rules.ResidualLimit = 1e7, contest.Limit(math.Inf(1))
	if got := warnings(rules, MLP{Measured: Measured{FLOPs: 6_000_000}, Billed: Billed{Residual: 4}}); !slices.Equal(got, []string{"used 92% of the limit on compute"}) {
		t.Errorf("with priced residual time, got %q", got)
	}
}

func TestRunningAtHomeNamesOnlyWhatAParticipantCanHave(t *testing.T) {
	g, _ := graded()
	g.Round.Sealed.Dataset = "/secret"
	g.Round.Rules, _ = rulebook.Named("v2-phase2")
	g.Round.Dataset = "hf://owner/data@v2"
	if got := atHome(g.Round, "it's.py"); !slices.Equal(got, []string{`graderd grade './it'\''s.py' --no-sandbox --rules v2-phase2 --dataset hf://owner/data@v2 --split full:0-1`}) {
		t.Errorf("got %q", got)
	}
	g.Round.Sealed = contest.Part{Count: 8}
	if got := strings.Join(atHome(g.Round, ""), "\n"); strings.Contains(got, "owner") || !strings.HasSuffix(got, "--dataset practice-1024x16") {
		t.Errorf("with a dataset that holds sealed MLPs, got %q", got)
	}
	added := g.Round
	added.Rules.Flopscope = "0.12.4"
	if got := atHome(added, "")[0]; !strings.Contains(got, "--trial") {
		t.Errorf("for a flopscope that was added, got %q", got)
	}
	g.Round.Rules.WallLimit++
	if got := atHome(g.Round, "")[0]; !strings.Contains(got, "wall_time_limit_s = 121") {
		t.Errorf("for a changed rulebook under a built-in name, got %q", got)
	}
}

func TestReproduceNamesOnlyWhatAParticipantCanHave(t *testing.T) {
	g, _ := graded()
	g.Round.Sealed.Dataset = "/secret"
	const start, end = "sudo graderd grade submission.tar.gz --rules ", " --split full:0-1 --cores 1"
	if got := reproduce(g.Round); !slices.Equal(got, []string{start + "rules.toml --dataset 'our data'" + end}) {
		t.Errorf("got %q", got)
	}
	g.Round.Rules, _ = rulebook.Named("v2-phase2")
	g.Round.Dataset = "hf://owner/data@v2"
	if got := reproduce(g.Round); !slices.Equal(got, []string{start + "v2-phase2 --dataset hf://owner/data@v2" + end}) {
		t.Errorf("got %q", got)
	}
	g.Round.Sealed = contest.Part{Count: 8}
	if got := reproduce(g.Round)[0]; strings.Contains(got, "owner") {
		t.Errorf("the dataset of sealed MLPs is named in %q", got)
	}
	g.Round.Rules.WallLimit++
	if got := reproduce(g.Round)[0]; !strings.HasPrefix(got, start+"rules.toml") {
		t.Errorf("for a changed rulebook under a built-in name, got %q", got)
	}
}
