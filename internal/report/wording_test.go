package report

import (
	"cmp"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/testbed"
)

func TestScoresThatDifferInTheFifthDigitReadDifferently(t *testing.T) {
	if a, b := Score(new(1.23454e-9)), Score(new(1.23446e-9)); a != "1.23454e-09" || b != "1.23446e-09" {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestASubmissionReadsAsWhatBecameOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		state            contest.State
		submission       contest.Submission
		word, note, says string
	}{
		"cancelled":             {contest.Cancelled, contest.Submission{Nominated: true}, "cancelled", "", "An admin cancelled"},
		"late":                  {contest.Cancelled, contest.Submission{Late: true}, "late", "", "after the deadline"},
		"disqualified":          {contest.Cancelled, contest.Submission{Disqualification: &contest.Disqualification{Why: "a copy"}}, "disqualified", "", "a copy"},
		"withdrawn in time":     {contest.Cancelled, contest.Submission{Withdrawal: &contest.Withdrawal{}}, "withdrawn", "", "quota came back"},
		"withdrawn once begun":  {contest.Cancelled, contest.Submission{Withdrawal: &contest.Withdrawal{UsedQuota: true}}, "withdrawn", "", "still counts for its day's quota"},
		"a withdrawn trial":     {contest.Cancelled, contest.Submission{Trial: true, Withdrawal: &contest.Withdrawal{}}, "withdrawn", "trial", "was withdrawn"},
		"failed, and then late": {contest.Failed, contest.Submission{Late: true}, "failed", "late", "after the deadline"},
		"nominated":             {contest.Running, contest.Submission{Nominated: true}, "running", "nominated", "2 of 2 MLPs are done"},
		"nominated, and failed": {contest.Failed, contest.Submission{Nominated: true}, "failed", "", "no luck"},
	} {
		g, _ := graded()
		g.State, g.Submission, g.Failure = c.state, c.submission, &contest.Failure{Reason: contest.ImportFailed, Message: "no luck"}
		s := Summarize(g, Participant)
		if s.Status != c.state || s.StatusWord() != c.word || s.Note() != c.note || s.Nominated != (c.note == "nominated") || !strings.Contains(s.Message, c.says) {
			t.Errorf("%s: got the word %q and the note %q for %+v", name, s.StatusWord(), s.Note(), s)
		}
		if got := NewOfficial("main", []contest.Grading{g}).Rows[0].Outcome(); got != cmp.Or(string(s.Failure), c.word) {
			t.Errorf("%s: beside its official score it reads %q", name, got)
		}
	}
}

func TestAComparisonNamesFilesAsPlainText(t *testing.T) {
	g, results := graded()
	g.Submission = contest.Submission{ID: "a1", FileName: "fast\x1b[2J.py"}
	a := New(g, results, Participant)
	g.Submission = contest.Submission{ID: "b1"}
	c, err := Compare(a, New(g, results, Participant))
	testbed.Must(t, err)
	var out strings.Builder
	testbed.Must(t, c.WriteText(&out))
	if want := `fast\x1b[2J.py (a1) and b1 have the same score`; !strings.HasPrefix(out.String(), want) {
		t.Errorf("got %s, want %s", &out, want)
	}
}

func TestDroppedMLPsAreNamedByNumberUnlessTheyAreSecret(t *testing.T) {
	for want, after := range map[string]contest.Round{
		"The public MLP with the number 1 no longer counts.":           {Public: contest.Part{Dropped: []int{1}}},
		"The public MLPs with the numbers 0, 1 and 4 no longer count.": {Public: contest.Part{Dropped: []int{0, 1, 4}}},
		"1 of the sealed MLPs no longer counts.":                       {Sealed: contest.Part{Dropped: []int{7}}},
		"The sealed MLP with the number 7 no longer counts.":           {Sealed: contest.Part{Dropped: []int{7}}, Unsealed: true},
	} {
		if got := strings.Join(SuiteChanges(contest.Round{Sealed: contest.Part{Count: 8}}, after, Participant), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALeaderboardHasTheNoiseOfTheMLPsThatItCounts(t *testing.T) {
	for name, c := range map[string]struct {
		unsealed      bool
		sealedSamples int64
		want          string
	}{
		"sealed":                   {false, 10, "2.00e-02"}, // the variances are 1, 3 and 8
		"unsealed":                 {true, 10, "2.80e-01"},
		"sealed, and unknown":      {false, 0, "2.00e-02"},
		"unsealed, partly unknown": {true, 0, "-"},
	} {
		g, results := graded(result(contest.OK, 8, "third"))
		g.Round.Unsealed, g.Round.Public.Noise.Samples, g.Round.Sealed.Noise.Samples = c.unsealed, 100, c.sealedSamples
		board := NewLeaderboard(standings(g, results), Participant)
		var out strings.Builder
		testbed.Must(t, board.WriteText(&out))
		said := strings.Contains(out.String(), "noise adds about "+c.want)
		if got := Rough(board.TruthNoise); got != c.want || said != (c.want != "-") {
			t.Errorf("%s: got %s, want %s, in:\n%s", name, got, c.want, &out)
		}
	}
}

func TestCSVBeginsWithAByteOrderMarkAndCanBeReadBack(t *testing.T) {
	var out strings.Builder
	testbed.Must(t, CSV(&out, []any{"id", "participant"}, []any{"a1", "Équipe 队"}))
	sheet, err := input.ReadSheet([]byte(out.String()), []input.Column{{"id"}, {"participant"}}, nil)
	testbed.Must(t, err)
	if cells := sheet.Rows[0].Cells; !strings.HasPrefix(out.String(), "\xef\xbb\xbfid,") || cells["id"] != "a1" || cells["participant"] != "Équipe 队" {
		t.Errorf("%q was read as %v", &out, sheet)
	}
}

func TestResidualFailuresAtDifferentLinesHaveDifferentCauses(t *testing.T) {
	for _, reason := range []contest.Reason{contest.ResidualExhausted, contest.CombinedBudgetExhausted} {
		var run contest.Run
		for i, line := range []int{12, 30, 12} {
			r := result(reason, 1, "slow")
			r.Measurement.Samples = &contest.Samples{Lines: []contest.Line{{File: "estimator.py", Line: line, Seconds: float64(i + 1)}}}
			run.Results = append(run.Results, r)
		}
		mlps := Local(testbed.Rules(), run).Results.MLPs
		if got := [3]int{mlps[0].Cause, mlps[1].Cause, mlps[2].Cause}; got != [3]int{1, 2, 1} {
			t.Errorf("%s: got the causes %v", reason, got)
		}
	}
}

func TestACaughtErrorIsNotedOnceForThePublicMLPsThatHadIt(t *testing.T) {
	g, results := graded(result(contest.OK, 8, "third"))
	for i, message := range []string{"public", "public", "hidden"} {
		results[i].Measurement.Caught = &contest.Exception{Type: "TypeError", Message: message}
	}
	all := everything(t, g, results, Participant)
	const want = "Note on 2 of 2 MLPs:\n  | Your code caught an error and went on. A call of flopscope's raised TypeError: public.\n"
	if strings.Count(all, want) != 1 || strings.Contains(all, "TypeError: hidden") {
		t.Errorf("got:\n%s", all)
	}
}
