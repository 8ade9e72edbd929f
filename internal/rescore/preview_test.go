package rescore

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/standing"
	"graderd/internal/testbed"
	"graderd/store"
)

func scored(score float64) standing.Side {
	return standing.Side{State: contest.Graded, Score: &score, FullScore: new(2 * score)}
}

var (
	lineA, lineB = standing.Line{Submission: "a", Participant: "=team-a", Score: 1}, standing.Line{Submission: "b", Participant: "team-b", Score: 2}
	lineC        = standing.Line{Submission: "c", Participant: "team-b", Score: 2.5}
	lineE, lineF = standing.Line{Submission: "e", Participant: "team-e", Score: 2.25}, standing.Line{Submission: "f", Participant: "team-f", Score: 0.5}
)

func board(lines ...standing.Line) []standing.Line {
	for i := range lines {
		lines[i].Rank = i + 1
	}
	return lines
}

// example is of four submissions in a round that has two more, which are not re-scored.
func example() comparison {
	from, to := contest.Round{Name: "main", Rules: testbed.Rules()}, contest.Round{Name: "main", Rules: testbed.Rules()}
	to.Rules.Flopscope = "0.10.0"
	before := board(lineF, lineA, lineB, lineE)
	return comparison{
		Effect: standing.Effect{
			Rescore: contest.Rescore{ID: 7, From: "main", To: "main", State: "open", Total: 4, Ended: 3, Parked: 1, Why: "a test", Selection: contest.Selection{IDs: []string{"a", "b", "c", "d"}}},
			From:    from, To: to, Source: before, Before: before, After: board(lineF, lineE, lineC), ReusedMLPs: 4, RerunMLPs: 12, Digest: "0123",
			Pairs: []standing.Pair{
				{Submission: "a", Participant: "=team-a", Old: scored(1), New: standing.Side{State: contest.Failed, Failure: contest.ImportFailed}},
				{Submission: "b", Participant: "team-b", Old: scored(2), New: scored(9)},
				{Submission: "c", Participant: "team-b", Old: scored(3), New: scored(2.5)},
				{Submission: "d", Participant: "team-b", Old: scored(4), New: standing.Side{State: contest.Parked}},
			},
		},
		causes: map[string]ranking.Causes{"b": {ranking.Bill: 1, ranking.Verdict: 6}, "c": {ranking.ResidualTime: 0.5}},
		changes: map[string][]Change{"b": {
			{Position: 0, Name: "one", OldReason: contest.OK, NewReason: contest.OK, OldFLOPs: 10, NewFLOPs: 20},
			{Position: 3, Name: "four", OldReason: contest.OK, NewReason: contest.BudgetExhausted, OldFLOPs: 10, NewFLOPs: 5},
		}},
	}
}

func places(p Preview) string {
	text := []byte(p.Leaderboard.Before)
	for _, r := range p.Leaderboard.Rows {
		text = fmt.Appendf(text, ", %s %s>%s", r.Participant, r.Old.Ranked(), r.New.Ranked())
	}
	return string(text)
}

func TestRanksAreTheLeaderboards(t *testing.T) {
	few := example()
	few.To.Name, few.Before, few.After = "empty", nil, board(lineC)
	everyone := few
	everyone.Source = board(lineA, lineB)
	for want, c := range map[string]comparison{
		"main, =team-a 2>-, team-e 4>2, team-b 3>3, team-f 1>1": example(),
		"empty, team-b ->1":             few,
		"main, =team-a 1>-, team-b 2>1": everyone,
	} {
		if got := places(newPreview(c)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPageHasTheMoversFirst(t *testing.T) {
	c := example()
	slices.Reverse(c.Pairs)
	for offset, want := range map[int]string{0: "a b 2 true", 2: "c d 2 false"} {
		p, more := newPreview(c).Page(store.Page{Offset: offset, Limit: 2})
		if got := fmt.Sprint(p.Submissions[0].ID, " ", p.Submissions[1].ID, " ", len(p.Leaderboard.Rows), more); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextShowsProgressRulesScoresAndMLPs(t *testing.T) {
	const want = `Re-score 7 from main to main is open. 3 of 4 gradings have ended; 1 parked, to retry or cancel. 4 MLPs are judged from stored runs, and 12 run again.
Submissions  with the ids a, b, c, d
Reason       a test
Digest       0123

RULE       OLD       NEW
flopscope  "0.12.3"  "0.10.0"

The leaderboard of main as it is, and as it would be. 3 teams move, listed first.

PARTICIPANT  OLD RANK  NEW RANK  OLD SCORE    NEW SCORE    CAUSE
=team-a      2         -         1.00000e+00  -            verdict
team-e       4         2         2.25000e+00  2.25000e+00  others moved
team-b       3         3         2.00000e+00  2.50000e+00  verdict, bill, residual time
team-f       1         1         5.00000e-01  5.00000e-01  no change

SUBMISSION  PARTICIPANT  OLD SCORE    NEW SCORE      NEW VERDICTS  NEW BILLS  CAUSE
a           =team-a      1.00000e+00  import_failed  0             0          verdict
b           team-b       2.00000e+00  9.00000e+00    1             2          verdict, bill
c           team-b       3.00000e+00  2.50000e+00    0             0          residual time
d           team-b       4.00000e+00  parked         0             0          

SUBMISSION  MLP  NAME  OLD REASON  NEW REASON        OLD FLOPS  NEW FLOPS
b           0    one   ok          ok                10         20
b           3    four  ok          budget_exhausted  10         5
`
	var out strings.Builder
	if testbed.Must(t, newPreview(example()).WriteText(&out)); out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}

func TestARescoreOfCancelledGradingsIsNotReady(t *testing.T) {
	p := Preview{Rescore: contest.Rescore{State: "open", Total: 2, Ended: 2, Cancelled: 2}}
	if p.Ready() || !strings.Contains(p.Progress(), "nothing to apply") {
		t.Errorf("got %q", p.Progress())
	}
}

func TestPreviewWarnsWhenOnlyOneSideCountsTheSealedMLPs(t *testing.T) {
	sealed := contest.Round{Public: contest.Part{Count: 2}, Sealed: contest.Part{Count: 3}}
	unsealed := sealed
	unsealed.Unsealed = true
	for _, test := range []struct {
		from, to contest.Round
		want     string
	}{
		{sealed, sealed, ""},
		{unsealed, unsealed, ""},
		{unsealed, sealed, "Old scores count 5 MLPs and new scores count 2"},
		{sealed, unsealed, "Old scores count 2 MLPs and new scores count 5"},
	} {
		var out strings.Builder
		testbed.Must(t, newPreview(comparison{Effect: standing.Effect{From: test.from, To: test.to}}).WriteText(&out))
		if warns := strings.Contains(out.String(), "Old scores count"); warns != (test.want != "") || !strings.Contains(out.String(), test.want) {
			t.Errorf("want %q in:\n%s", test.want, &out)
		}
	}
}

func TestCSVHasARowForEachSubmission(t *testing.T) {
	const want = `a,'=team-a,graded,failed,1,,2,,2,,0,0,,verdict
b,team-b,graded,graded,2,9,3,,4,18,1,2,"MLP 0: ok to ok, 10 to 20 FLOPs; MLP 3: ok to budget_exhausted, 10 to 5 FLOPs","verdict, bill"
c,team-b,graded,graded,3,2.5,,3,6,5,0,0,,residual time
d,team-b,graded,parked,4,,,,8,,0,0,,
`
	var out strings.Builder
	testbed.Must(t, newPreview(example()).WriteCSV(&out))
	if header, rows, _ := strings.Cut(out.String(), "\n"); rows != want || strings.Count(header, ",") != 13 {
		t.Errorf("got:\n%s", &out)
	}
}

func TestEachTeamsRowSaysWhyItMoves(t *testing.T) {
	other := standing.Line{Submission: "b2", Participant: "team-b", Score: 3}
	pair := func(id string, side standing.Side) []standing.Pair {
		return []standing.Pair{{Submission: id, Participant: "team-b", Old: scored(2), New: side}}
	}
	for name, c := range map[string]struct {
		pairs []standing.Pair
		after []standing.Line
		want  string
	}{
		"its best is running":      {pair("b", standing.Side{State: contest.Running}), nil, "not judged yet"},
		"its nominee is waiting":   {pair("b2", standing.Side{State: contest.Queued}), nil, "not judged yet"},
		"none was selected":        {nil, nil, "not selected"},
		"its best was cancelled":   {pair("b", standing.Side{State: contest.Cancelled}), nil, "cancelled"},
		"it nominated another":     {pair("b2", scored(2)), []standing.Line{other}, "another of its submissions counts"},
		"the target had a grading": {pair("b", scored(2)), []standing.Line{{Submission: "b", Participant: "team-b", Score: 3}}, "the re-score replaces its grading"},
		"it stays, unselected":     {nil, board(lineB), "no change"},
	} {
		effect := standing.Effect{To: contest.Round{Final: true}, Source: board(lineB), After: c.after, Pairs: c.pairs}
		if got := newPreview(comparison{Effect: effect}).Leaderboard.Rows[0].Why(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestProgressCountsOneInTheSingular(t *testing.T) {
	p := Preview{Rescore: contest.Rescore{State: "open", Total: 1, Ended: 1}, ReusedMLPs: 1, RerunMLPs: 1}
	const want = "1 of 1 grading has ended; it is ready to apply. 1 MLP is judged from stored runs, and 1 runs again."
	if got := p.Progress(); got != want {
		t.Errorf("got %q", got)
	}
}
