package report

import (
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestWarningsOfSetupAndOfTheOfficialGrader(t *testing.T) {
	passed := func(setup float64, operations int64, numpy ...contest.Line) contest.Result {
		return contest.Result{
			Reason: contest.OK, LayerMSE: make([]float64, 4), Setup: &contest.Setup{Times: contest.Measurement{Wall: setup}, Numpy: numpy},
			Measurement: contest.Measurement{Operations: map[string]contest.Operation{"add": {Calls: operations - 1}, "sum": {Calls: 1}}},
		}
	}
	for says, r := range map[string]contest.Result{
		"": passed(1.79, 35_700),
		"took up to 1.80 s of the limit of 2.00 s, and were within 10% of it in 1 of 2 workers": passed(1.8, 1),
		"up to 35,800 operations for one MLP":                                                   passed(0, 35_800),
		"numpy is imported at tools/a.py line 3":                                                passed(0, 1, contest.Line{File: "tools/a.py", Line: 3}),
	} {
		results := []contest.Result{passed(0.5, 1), r}
		got := newResults(testbed.Rules(), results, Participant)
		if len(got.Setups) != 2 || len(got.Warnings) != min(1, len(says)) || !strings.Contains(strings.Join(got.Warnings, ""), says) {
			t.Errorf("got %q and %v, want a warning that says %q", got.Warnings, got.Setups, says)
		}

		results[1].Sealed = true
		sealed := New(contest.Grading{State: contest.Graded, Round: contest.Round{Rules: testbed.Rules()}}, results, Participant).Results
		if len(sealed.Setups) != 1 || len(sealed.Warnings) > 0 {
			t.Errorf("a sealed MLP shows in %v and %q", sealed.Setups, sealed.Warnings)
		}
	}
}

func TestAMachineFarFromTheStandardHostIsToldWhichWay(t *testing.T) {
	rules := testbed.Rules()
	rules.ReferenceSpeed = 30
	for index, says := range map[float64]string{9: "3 times as slow", 10: "", 90: "", 91: "3 times as fast"} {
		got := speedWarnings(rules, []contest.Result{{Measurement: contest.Measurement{Speed: contest.Speed{Index: index}}}})
		if len(got) != min(1, len(says)) || !strings.Contains(strings.Join(got, ""), says) {
			t.Errorf("at an index of %v: got %q, want %q", index, got, says)
		}
	}
}
