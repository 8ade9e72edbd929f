package rescore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/testbed"
	"graderd/store"
)

func scored(score float64) store.Side {
	return store.Side{State: contest.Graded, Score: &score, FullScore: new(2 * score)}
}

// entries were submitted in the order of their names.
func entries(scores map[string]float64) (all []ranking.Entry) {
	for id, score := range scores {
		all = append(all, ranking.Entry{Submission: id, Score: score, SubmittedAt: time.Unix(int64(id[0]), 0)})
	}
	return all
}

// comparison is of four submissions in a round that has a fifth, which scores 2.5 and is not re-scored.
func comparison() store.Comparison {
	scores := entries(map[string]float64{"a": 1, "b": 2, "c": 3, "d": 4, "fifth": 2.5})
	from, to := contest.Round{Rules: testbed.Rules()}, contest.Round{Rules: testbed.Rules()}
	to.Rules.Flopscope = "0.10.0"
	return store.Comparison{
		Rescore: store.Rescore{ID: 7, From: "main", To: "replay", State: "open", Total: 4, Ended: 3, Parked: 1},
		From:    from, To: to, FromEntries: scores, ToEntries: scores,
		Pairs: []store.Pair{
			{Submission: "a", Participant: "=team-a", Old: scored(1), New: store.Side{State: contest.Failed, Failure: contest.ImportFailed}},
			{Submission: "b", Participant: "team-b", Old: scored(2), New: scored(9)},
			{Submission: "c", Participant: "team-b", Old: scored(3), New: scored(2.5)},
			{Submission: "d", Participant: "team-b", Old: scored(4), New: store.Side{State: contest.Parked}},
		},
		Changes: []store.Change{
			{Submission: "b", Position: 0, Name: "one", OldReason: contest.OK, NewReason: contest.OK, OldFLOPs: 10, NewFLOPs: 20},
			{Submission: "b", Position: 3, Name: "four", OldReason: contest.OK, NewReason: contest.BudgetExhausted, OldFLOPs: 10, NewFLOPs: 5},
		},
	}
}

func TestRanksAreAmongTheWholeRoundWhetherAppliedOrNot(t *testing.T) {
	applied := comparison()
	applied.FromEntries = entries(map[string]float64{"b": 9, "c": 2.5, "d": 4, "fifth": 2.5})
	applied.ToEntries = applied.FromEntries
	for _, c := range []store.Comparison{comparison(), applied} {
		var got []string
		for _, s := range newPreview(c).Submissions {
			got = append(got, fmt.Sprintf("%s %s>%s", s.ID, s.Old.Place(), s.New.Place()))
		}
		if want := "[a 1>- b 2>4 c 4>1 d 5>-]"; fmt.Sprint(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTieGoesToTheEarlierSubmissionAsOnTheLeaderboard(t *testing.T) {
	c := comparison()
	c.SubmittedAt = map[string]time.Time{"c": time.Unix('z', 0)}
	if rank := newPreview(c).Submissions[2].New.Rank; rank != 2 {
		t.Errorf("the later of two equal scores has rank %d", rank)
	}
}

func TestTextShowsProgressRulesScoresAndMLPs(t *testing.T) {
	const want = `Re-score 7 from main to replay is open. 3 of 4 gradings have ended; 1 parked, to retry or cancel.

RULE       OLD       NEW
flopscope  "0.12.3"  "0.10.0"

SUBMISSION  PARTICIPANT  OLD SCORE  NEW SCORE      OLD RANK  NEW RANK  NEW VERDICTS  NEW BILLS
a           =team-a      1          import_failed  1         -         0             0
b           team-b       2          9              2         4         1             2
c           team-b       3          2.5            4         1         0             0
d           team-b       4          parked         5         -         0             0

SUBMISSION  MLP  NAME  OLD REASON  NEW REASON        OLD FLOPS  NEW FLOPS
b           0    one   ok          ok                10         20
b           3    four  ok          budget_exhausted  10         5
`
	var out strings.Builder
	testbed.Must(t, newPreview(comparison()).WriteText(&out))
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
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
		{unsealed, sealed, "Old scores count 5 MLP(s) and new scores count 2"},
		{sealed, unsealed, "Old scores count 2 MLP(s) and new scores count 5"},
	} {
		var out strings.Builder
		testbed.Must(t, newPreview(store.Comparison{From: test.from, To: test.to}).WriteText(&out))
		if warns := strings.Contains(out.String(), "Old scores count"); warns != (test.want != "") || !strings.Contains(out.String(), test.want) {
			t.Errorf("want %q in:\n%s", test.want, &out)
		}
	}
}

func TestCSVHasARowForEachSubmission(t *testing.T) {
	const want = `a,'=team-a,graded,failed,1,,1,,2,,0,0,
b,team-b,graded,graded,2,9,2,4,4,18,1,2,"MLP 0: ok to ok, 10 to 20 FLOPs; MLP 3: ok to budget_exhausted, 10 to 5 FLOPs"
c,team-b,graded,graded,3,2.5,4,1,6,5,0,0,
d,team-b,graded,parked,4,,5,,8,,0,0,
`
	var out strings.Builder
	testbed.Must(t, newPreview(comparison()).WriteCSV(&out))
	if header, rows, _ := strings.Cut(out.String(), "\n"); rows != want || strings.Count(header, ",") != 12 {
		t.Errorf("got:\n%s", &out)
	}
}
