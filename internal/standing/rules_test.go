package standing

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/store"
)

var (
	noon     = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	deadline = noon.Add(time.Hour)
)

// entries reads texts such as "a19 chosen": team a's entry, with a public score of 1 and a full score of 9. They were sent in this order.
func entries(texts ...string) (all []store.Candidate) {
	for i, text := range texts {
		words := strings.Fields(text)
		id, has := words[0], func(word string) bool { return slices.Contains(words, word) }
		e := store.Candidate{
			Grading: int64(i + 1), Submission: id, Participant: id[:1], SubmittedAt: noon.Add(time.Duration(i) * time.Minute), Current: true,
			State: contest.Graded, PublicScore: new(float64(id[1] - '0')), FullScore: new(float64(id[2] - '0')),
			Chosen: has("chosen"), Withdrawn: has("withdrawn"), Late: has("late"), Banned: has("banned"),
		}
		for _, state := range []contest.State{contest.Running, contest.Parked, contest.Failed, contest.Cancelled} {
			if has(string(state)) {
				e.State, e.PublicScore, e.FullScore = state, nil, nil
			}
		}
		if has("cancelled") {
			e.Stop = contest.ByAdmin
		}
		if has("disqualified") || e.Banned {
			e.DisqualifiedAt, e.DisqualifiedSince = &noon, &noon
		}
		if has("afterwards") {
			e.DisqualifiedSince = new(deadline.Add(time.Second))
		}
		if has("granted") {
			e.Until = new(deadline.Add(time.Hour))
		}
		if e.Barred() {
			e.State, e.Stop = contest.Cancelled, contest.Held
		}
		all = append(all, e)
	}
	return all
}

func round(nominations int, unsealed bool) contest.Round {
	return contest.Round{Name: "main", ClosesAt: &deadline, Unsealed: unsealed, Settings: contest.Settings{Nominations: nominations}}
}

func board(f Field) (ids []string) {
	for _, e := range f.Board() {
		ids = append(ids, e.Submission)
	}
	return ids
}

func listed(list Shortlist) (ids []string) {
	for _, f := range list {
		ids = append(ids, f.Submission)
	}
	return ids
}

func expect(t *testing.T, name, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("%s: got %s, want %s", name, text, want)
	}
}

func TestWhichGradingCounts(t *testing.T) {
	type g = store.Candidate
	for name, c := range map[string]struct {
		gradings  []g
		applied   []int64
		amendment int64
		want      string // the grading and whether it is outdated, and the moves
	}{
		"the live one":                 {[]g{{Current: true}}, nil, 0, "1 false {[] [] [] []}"},
		"not one in an open re-score":  {[]g{{Current: true}, {Basis: 7}}, nil, 0, "1 false {[] [] [] []}"},
		"an applied one":               {[]g{{Current: true}, {Basis: 7}}, []int64{7}, 0, "2 false {[1] [2] [] []}"},
		"the one applied last":         {[]g{{}, {Basis: 7}, {Basis: 8, Current: true}}, []int64{8, 7}, 0, "2 false {[3] [2] [] []}"},
		"the live one, after a revert": {[]g{{}, {Basis: 7, Current: true}}, nil, 0, "1 false {[2] [1] [] []}"},
		"not one that was left out":    {[]g{{Current: true}, {Basis: 7, Stop: contest.Obsolete}}, []int64{7}, 0, "1 false {[] [] [] []}"},
		"one that an amendment missed": {[]g{{Current: true, State: contest.Graded}}, []int64{7}, 7, "1 true {[1] [] [1] []}"},
		"nothing new for a barred one": {[]g{{Current: true, Withdrawn: true}}, []int64{7}, 7, "1 false {[] [] [] []}"},
		"the one from before a reverted amendment": {
			[]g{{State: contest.Graded}, {Amendment: 7, Current: true, State: contest.Running}}, nil, 0, "1 false {[2] [1] [] [2]}",
		},
	} {
		for i := range c.gradings {
			c.gradings[i].Grading, c.gradings[i].Submission = int64(i+1), "a"
		}
		for range 2 {
			choices := Choose(c.gradings, c.applied, c.amendment)
			expect(t, name, c.want, choices[0].Grading, choices[0].Outdated, Reconcile(c.gradings, choices))
			slices.Reverse(c.gradings)
		}
	}
}

func TestWhoIsOnALeaderboard(t *testing.T) {
	filling := round(2, true)
	filling.FillsPlaces = true
	for name, c := range map[string]struct {
		round   contest.Round
		entries []string
		want    string
	}{
		"each team's best on the public MLPs": {round(1, false), []string{"a19", "a31 chosen", "b22"}, "[a19 b22]"},
		"a tie goes to the earlier":           {round(0, false), []string{"b11", "a11"}, "[b11 a11]"},
		"none that has no score or is barred": {round(0, false), []string{"a11 running", "b11 failed", "c11 late", "d11 withdrawn", "e11 disqualified"}, "[]"},
		"unsealed, the best on all MLPs":      {round(0, true), []string{"a19", "a31", "b22"}, "[a31 b22]"},
		"unsealed, the public best":           {round(1, true), []string{"a19", "a31", "b22"}, "[b22 a19]"},
		"unsealed, the chosen":                {round(1, true), []string{"a11", "a39 chosen", "b22"}, "[b22 a39]"},
		"one choice of two is the only one":   {round(2, true), []string{"a15", "a21", "a39 chosen"}, "[a39]"},
		"no choice gives the two best":        {round(2, true), []string{"a15", "a24", "a31"}, "[a24]"},
		"the earlier rule fills a free place": {filling, []string{"a15", "a21", "a39 chosen"}, "[a15]"},
		"and a lost one":                      {filling, []string{"a15 disqualified afterwards", "a24", "a31"}, "[a31]"},
		"a choice that is lost afterwards":    {round(2, true), []string{"a15", "a21 chosen disqualified afterwards"}, "[]"},
		"a best one that is lost afterwards":  {round(2, true), []string{"a15 disqualified afterwards", "a24", "a31"}, "[a24]"},
		"not while its team has more time":    {round(1, true), []string{"a15 granted", "a21 chosen disqualified afterwards granted"}, "[a15]"},
		"a barred choice frees its place":     {round(1, true), []string{"a15", "a21 chosen disqualified"}, "[a15]"},
	} {
		expect(t, name, c.want, board(Field{Round: c.round, Entries: entries(c.entries...)}))
	}
}

func TestWhoHasAPlaceInAFinal(t *testing.T) {
	best, named := []contest.Selection{{Best: true}}, []contest.Selection{{IDs: []string{"a22", "a33"}}}
	for name, c := range map[string]struct {
		nominations int
		fills       []contest.Selection
		entries     []string
		want        string // those that are due, and all
	}{
		"the chosen, or else the best":          {2, nil, []string{"a11", "a22", "a33 chosen", "b11", "b22"}, "[a33 b11 b22] [a11 a22 a33 b11 b22]"},
		"a team's only entry, still running":    {1, nil, []string{"a11 running"}, "[a11] [a11]"},
		"a team's only entry, parked":           {1, nil, []string{"a11 parked"}, "[a11] [a11]"},
		"a disqualified one stays in line":      {1, nil, []string{"a11 disqualified", "a22", "b11 banned"}, "[a22] [a11 a22 b11]"},
		"none that is out for good":             {1, nil, []string{"a11 failed", "a22 withdrawn", "a33 late", "a44 cancelled"}, "[] []"},
		"each team's best, with no nominations": {0, best, []string{"a22", "a11", "b33"}, "[a11 b33] [a22 a11 b33]"},
		"those that the admin names":            {0, named, []string{"a11", "a22", "a33"}, "[a22 a33] [a22 a33]"},
		"named, though cancelled or failed":     {0, named, []string{"a22 cancelled", "a33 failed"}, "[a22 a33] [a22 a33]"},
		"all, and one team's best":              {0, []contest.Selection{{}, {Best: true, Participant: "b"}}, []string{"a11", "a22", "a33 cancelled", "b11", "b22"}, "[a11 a22 b11] [a11 a22 b11 b22]"},
		"nominees, whomever the admin names":    {1, named, []string{"a11", "a22", "b33"}, "[a11 b33] [a11 a22 b33]"},
	} {
		list := NewShortlist(round(c.nominations, false), entries(c.entries...), c.fills)
		expect(t, name, c.want, listed(list.Due()), listed(list))
	}
}

func TestAFinalRanksItsFinalistsAndKnowsWhomItLacks(t *testing.T) {
	for name, c := range map[string]struct {
		source, final []string
		want          string // the board, and who is missing
	}{
		"all have run":                  {[]string{"a19", "b21"}, []string{"a19", "b21"}, "[b21 a19] []"},
		"a team has not":                {[]string{"a19", "b21"}, []string{"a19"}, "[a19] [b21]"},
		"a team is running":             {[]string{"a19", "b21"}, []string{"a19", "b21 running"}, "[a19] []"},
		"a reserve does not count":      {[]string{"a19", "a21"}, []string{"a19", "a21"}, "[a19] []"},
		"a reserve moves up":            {[]string{"a19 disqualified", "a21"}, []string{"a19 disqualified"}, "[] [a21]"},
		"a failure keeps its place":     {[]string{"a19", "a21"}, []string{"a19 failed", "a21"}, "[] []"},
		"a restored one has yet to run": {[]string{"a19", "a21"}, []string{"a21"}, "[a21] [a19]"},
	} {
		f := Field{contest.Round{Final: true}, entries(c.final...), NewShortlist(round(1, false), entries(c.source...), nil)}
		expect(t, name, c.want, board(f), listed(f.Missing()))
	}
}

func TestAStoredShortlistOnlyGainsTheScoresThatItLacked(t *testing.T) {
	stored := NewShortlist(round(1, false), entries("a33 running", "a55", "b22", "b44 running", "b66"), nil)
	present := NewShortlist(round(1, false), entries("a33", "a55", "b22", "b44 failed", "b66 chosen", "c11"), nil)
	completed := stored.Complete("main", present)
	stored[0].Barred = true
	expect(t, "late for a while", "[a33]", listed(stored[:1].Complete("main", nil)))
	expect(t, "completed", "[a33 b22] [a33 a55 b22 b66]", listed(completed.Due()), listed(completed))
}

func TestWhatARescoreTakes(t *testing.T) {
	source := Field{Round: round(1, false), Entries: entries("a11", "a22 chosen", "b33", "b44 disqualified", "c11 withdrawn", "c22 late", "d11 banned", "e11 cancelled")}
	sealed := Field{Round: contest.Round{Name: "final", Final: true}}
	unsealed := sealed.Unsealed()
	unsealed.Finalists = NewShortlist(source.Round, entries("a11", "b33"), nil)
	for name, c := range map[string]struct {
		selection contest.Selection
		to        Field
		want      string
		refusal   error
	}{
		"all":                      {contest.Selection{}, sealed, "[1 2 3]", nil},
		"the best":                 {contest.Selection{Best: true}, sealed, "[1 3]", nil},
		"the nominees":             {contest.Selection{Nominated: true}, sealed, "[2 3]", nil},
		"a team's, since a time":   {contest.Selection{Participant: "a", Since: new(noon.Add(time.Minute))}, sealed, "[2]", nil},
		"by name, but not banned":  {contest.Selection{IDs: []string{"b44", "d11", "e11"}}, sealed, "[4 8]", nil},
		"one that is withdrawn":    {contest.Selection{IDs: []string{"c11"}}, sealed, "[]", contest.ErrConflict},
		"one that is late":         {contest.Selection{IDs: []string{"c22"}}, sealed, "[]", contest.ErrConflict},
		"an unknown one":           {contest.Selection{IDs: []string{"z11"}}, sealed, "[]", contest.ErrNotFound},
		"the stored finalists":     {contest.Selection{Nominated: true}, unsealed, "[1 3]", nil},
		"one that was not in line": {contest.Selection{IDs: []string{"a22"}}, unsealed, "[]", contest.ErrConflict},
	} {
		got, err := Pick(c.selection, source, c.to)
		if expect(t, name, c.want, got); !errors.Is(err, c.refusal) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhatMayBeNominated(t *testing.T) {
	for name, c := range map[string]struct {
		others []string
		change func(*contest.Grading)
		remove bool
		want   string
	}{
		"a second":                 {[]string{"a11 chosen"}, nil, false, "[a11 a99]"},
		"a third":                  {[]string{"a11 chosen", "a22 chosen running"}, nil, false, "has these already: a11, a22"},
		"in place of a barred":     {[]string{"a11 chosen", "a22 chosen disqualified"}, nil, false, "[a11 a99]"},
		"taken back":               {[]string{"a11 chosen", "a99 chosen"}, nil, true, "[a11]"},
		"one that has failed":      {nil, func(g *contest.Grading) { g.State = contest.Failed }, false, "no score"},
		"a trial":                  {nil, func(g *contest.Grading) { g.Submission.Trial = true }, false, "graderd promote a99"},
		"where every entry counts": {nil, func(g *contest.Grading) { g.Round.Nominations = 0 }, false, "has no nominations"},
	} {
		g := contest.Grading{Submission: contest.Submission{ID: "a99"}, Round: round(2, false), State: contest.Graded}
		if c.change != nil {
			c.change(&g)
		}
		chosen, err := Choices(g, c.remove, entries(c.others...))
		if got := fmt.Sprint(chosen, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhoMayNominateWhen(t *testing.T) {
	window := round(2, false)
	window.NominationsCloseAt = new(deadline.Add(24 * time.Hour))
	for name, c := range map[string]struct {
		round contest.Round
		admin bool
		why   string
		want  string
	}{
		"after the deadline":     {round(2, false), false, "please", "closed at 2026-03-01 13:00"},
		"within their window":    {window, false, "", "false <nil>"},
		"within a grant":         {round(2, false).Until(window.NominationsCloseAt), false, "", "false <nil>"},
		"an admin":               {round(2, false), true, "", "say why"},
		"an admin with a reason": {round(2, false), true, "their mail was lost", "true <nil>"},
	} {
		if got := fmt.Sprint(Nomination{ByAdmin: c.admin}.late(c.round, c.why, deadline)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhoseWholePredictionsAreKept(t *testing.T) {
	f := Field{Round: round(2, false), Entries: entries("a15", "a29", "a31 chosen", "a41", "b11 running")}
	expect(t, "with nominations", "[a15 a31 b11]", f.Contenders())
	f.Round.Nominations = 0
	expect(t, "without", "[a15 a31 b11]", f.Contenders())
}
