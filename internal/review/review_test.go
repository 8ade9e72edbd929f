package review

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/submission"
	"graderd/internal/testbed"
	"graderd/store"
)

// traces reads each line as a submission's id, its archive and its predictions. An id begins with its team's letter.
func traces(lines ...string) (all []store.Trace) {
	for _, line := range lines {
		fields := strings.Fields(line)
		var trace store.Trace
		trace.Submission, trace.Participant, trace.Round = fields[0], fields[0][:1], "main"
		trace.Archive, trace.Predictions = fields[1], fields[2:]
		all = append(all, trace)
	}
	return all
}

func describe(groups []Group) (lines []string) {
	for _, g := range groups {
		var members []string
		for _, m := range g.Members {
			members = append(members, strings.TrimSpace(fmt.Sprintln(m.Submission, m.Because, m.Like)))
		}
		lines = append(lines, fmt.Sprintf("%d teams: %s", g.Teams, strings.Join(members, ", ")))
	}
	return lines
}

func TestWhichSubmissionsAreCopies(t *testing.T) {
	for _, c := range []struct {
		name         string
		traces, want []string
	}{
		{"nothing alike", []string{"a1 A p", "b1 B q"}, nil},
		{"a team's own repeat", []string{"a1 A p", "a2 A p"}, nil},
		{"giving up", []string{"a1 A zeros", "b1 B zeros"}, nil},
		{"the same prediction twice in one entry", []string{"a1 A p p", "b1 B q"}, nil},
		{"the archive is named before the predictions", []string{"a1 A p", "b1 A p"}, []string{"2 teams: a1, b1 equal archive a1"}},
		{"one equal prediction", []string{"a1 A p q", "b1 B zeros q"}, []string{"2 teams: a1, b1 equal predictions a1"}},
		{"a copy of a repeat", []string{"a1 A p", "a2 B p", "b1 B"}, []string{"2 teams: a1, a2 equal predictions a1, b1 equal archive a2"}},
		{"a later entry joins two groups", []string{"a1 A p", "b1 B q", "c1 B p"}, []string{"3 teams: a1, b1, c1 equal archive b1"}},
		{"two groups", []string{"a1 A", "b1 B", "c1 B", "d1 A"}, []string{"2 teams: a1, d1 equal archive a1", "2 teams: b1, c1 equal archive b1"}},
	} {
		if diff := cmp.Diff(c.want, describe(group(traces(c.traces...), "zeros"))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestAGroupIsDecidedWhenEveryOtherTeamsEntryIs(t *testing.T) {
	cleared := func(finding string) func(*store.Trace) {
		return func(trace *store.Trace) { trace.Clearance = &contest.Clearance{Covers: []string{finding}} }
	}
	for name, c := range map[string]struct {
		decide func(*store.Trace)
		want   bool
	}{
		"untouched":                    {func(*store.Trace) {}, false},
		"disqualified":                 {func(trace *store.Trace) { trace.Disqualification = &contest.Disqualification{} }, true},
		"cleared":                      {cleared("copies:a1"), true},
		"cleared of copying another":   {cleared("copies:z1"), false},
		"cleared of a flag of its own": {cleared("suspects:1"), false},
	} {
		all := traces("a1 A", "a2 A", "b1 A")
		c.decide(&all[2])
		if got := group(all, "")[0].Decided(); got != c.want {
			t.Errorf("with the copy %s, decided is %t", name, got)
		}
	}
}

func flagged(id, finding string, flags ...string) store.FlaggedGrading {
	g := store.FlaggedGrading{Submission: id, Round: "main", Finding: finding, Current: true}
	for i, flag := range flags {
		g.Results = append(g.Results, contest.Result{Position: i, Flag: flag})
	}
	return g
}

func TestFindingsComeOnceEachAndWeightiestFirst(t *testing.T) {
	gradings := []store.FlaggedGrading{
		flagged("b1", "noise:1", contest.StolenTime),
		flagged("b1", "suspects:2", contest.StolenTime, "hidden time"),
		flagged("b1", "suspects:2", "the same runs, judged again"),
		flagged("c1", "suspects:3", "another's"),
	}
	groups := group(traces("a1 A", "b1 A"), "")
	sub := contest.Submission{ID: "b1", Participant: "b", Clearance: &contest.Clearance{Covers: []string{"noise:1"}}}
	got := newFindingSet(sub, gradings, groups, nil).findings
	want := []Finding{
		{ID: "suspects:2", Kind: Suspects, Round: "main", Current: true, Texts: []string{"MLP 1: hidden time", "MLP 0: " + contest.StolenTime}},
		{ID: "copies:a1", Kind: Copied, Round: "main", Current: true, Texts: []string{"it is like a1, which a sent earlier"}},
		{ID: "noise:1", Kind: Noise, Round: "main", Current: true, Texts: []string{"MLP 0: " + contest.StolenTime}, Cleared: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the copy's findings (-want +got):\n%s", diff)
	}
	if kinds := ListKinds(waiting(got)); kinds != "suspects and copies" {
		t.Errorf("it waits among the %s", kinds)
	}

	original := newFindingSet(contest.Submission{ID: "a1", Participant: "a"}, gradings, groups, nil)
	if len(original.findings) > 0 || original.copies == nil {
		t.Errorf("the original has %+v; want its group and no finding", original)
	}
}

func TestAClearingCoversOneKindAndOnlyWhatWasShown(t *testing.T) {
	findings := []Finding{
		{ID: "s1", Kind: Suspects}, {ID: "s2", Kind: Suspects}, {ID: "c1", Kind: Copied, Cleared: true}, {ID: "n1", Kind: Noise},
	}
	for name, c := range map[string]struct {
		clearing Clearing
		want     []string
	}{
		"by default the weightiest kind":   {Clearing{}, []string{"s1", "s2"}},
		"a named kind":                     {Clearing{Kind: Noise}, []string{"n1"}},
		"not one that came after the page": {Clearing{Shown: []string{"s1", "n1"}}, []string{"s1"}},
		"the first shown kind that waits":  {Clearing{Shown: []string{"c1", "n1"}}, []string{"n1"}},
		"a kind that was not shown":        {Clearing{Kind: Suspects, Shown: []string{"n1"}}, nil},
		"a page that showed nothing":       {Clearing{Shown: []string{}}, nil},
	} {
		if got := c.clearing.covers(findings); !slices.Equal(got, c.want) {
			t.Errorf("%s: it covers %v, want %v", name, got, c.want)
		}
	}
}

func TestSourceIsListedEntryFirstWithAsMuchTextAsFits(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"estimator.py": "one\r\ntwo\rthree\n",
		"a.py":         strings.Repeat("#", mostSource),
		"b.py":         "small",
		"a.txt":        "no code",
	} {
		testbed.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	var archive bytes.Buffer
	testbed.Must(t, submission.Pack(dir, &archive))

	scratch := t.TempDir()
	source, err := unpack(&archive, scratch)
	testbed.Must(t, err)
	var got []string
	for _, f := range source.Files {
		got = append(got, fmt.Sprintf("%s %.20q", f.Name, f.Lines))
	}
	want := []string{`estimator.py ["one" "two" "three"]`, `a.py []`, `b.py ["small"]`, `a.txt []`, `manifest.json []`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the files (-want +got):\n%s", diff)
	}

	if source, err := unpack(strings.NewReader("no archive"), scratch); err != nil || source.Files == nil || len(source.Files) > 0 {
		t.Errorf("an invalid archive gives %#v and %v; want an empty list", source.Files, err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestEvidenceInATerminalIsPlainTextAndSaysHowToClearEachFinding(t *testing.T) {
	e := Evidence{
		Findings: []Finding{
			{ID: "suspects:2", Kind: Suspects, Round: "old", Texts: []string{"MLP 1: hidden time"}},
			{ID: "noise:1", Kind: Noise, Round: "main", Current: true, Texts: []string{"MLP 0: noise"}, Cleared: true},
		},
		Source: Source{Files: []File{{Name: "estimator.py", Size: 9, Lines: []string{"pass", "# \x1b[2J"}}}},
	}
	e.Report.Submission = &report.Summary{ID: "b1"}
	var out strings.Builder
	testbed.Must(t, e.WriteText(&out))
	for text, want := range map[string]bool{
		"in a grading of round old that does not count": true,
		"graderd review clear b1 --findings suspects:2": true,
		"in round main (cleared)":                       true,
		"--findings noise:1":                            false,
		`2  # \x1b[2J`:                                  true,
		"\x1b":                                          false,
	} {
		if strings.Contains(out.String(), text) != want {
			t.Errorf("whether it has %q should be %t:\n%s", text, want, &out)
		}
	}
}
