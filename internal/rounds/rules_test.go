package rounds

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"graderd/internal/contest"
	"graderd/internal/standing"
	"graderd/store"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func hours(n time.Duration) *time.Time { return new(noon.Add(n * time.Hour)) }

func graded(id string, sent *time.Time) store.Candidate {
	return store.Candidate{Submission: id, Participant: id[:1], SubmittedAt: *sent, SentHere: true, State: contest.Graded, PublicScore: new(1.0), FullScore: new(1.0)}
}

func TestWhatADeadlineDoes(t *testing.T) {
	late, imported := graded("b1", hours(-1)), graded("c1", hours(-1))
	late.Late, imported.SentHere = true, false
	published := contest.Part{Published: true}
	for name, c := range map[string]struct {
		round contest.Round
		order Deadline
		want  string // the hours from noon to the deadline, who is late, who is in time again, and the notes; or a refusal
	}{
		"close now":                {contest.Round{}, Deadline{}, "0 [] [b1]"},
		"close a closed round":     {contest.Round{ClosesAt: hours(-2)}, Deadline{}, "-2 [] [] [round main has been closed since"},
		"close ahead of time":      {contest.Round{ClosesAt: hours(5)}, Deadline{}, "run `graderd round close main --at 2026-03-01T17:00:00Z`"},
		"open one with a deadline": {contest.Round{ClosesAt: hours(5)}, Deadline{Open: true}, "none [] [b1] [the deadline was 2026-03-01 17:00:00 UTC"},
		"before an entry":          {contest.Round{}, Deadline{At: hours(-4)}, ": a1. Choose a later time, or add --unrank"},
		"at an entry":              {contest.Round{}, Deadline{At: hours(-3)}, ": a1. Choose"},
		"before it, on purpose":    {contest.Round{}, Deadline{At: hours(-4), Unrank: true}, "-4 [a1] []"},
		"in the year 1":            {contest.Round{}, Deadline{At: &time.Time{}, Unrank: true}, "2000"},
		"unsealed":                 {contest.Round{Unsealed: true}, Deadline{Open: true}, "closed for good"},
		"a final":                  {contest.Round{Final: true}, Deadline{Open: true}, "is a final"},
		"from a stale page":        {contest.Round{ClosesAt: hours(5)}, Deadline{At: hours(6), Shown: &time.Time{}}, "someone has changed the deadline"},
		"from a fresh page":        {contest.Round{ClosesAt: hours(5)}, Deadline{At: hours(6), Shown: hours(5)}, "6 [] [b1]"},
		"open on public truth":     {contest.Round{ClosesAt: hours(-2), Public: published}, Deadline{Open: true}, "graderd round open main --public-truth"},
		"later on public truth":    {contest.Round{ClosesAt: hours(-2), Sealed: published}, Deadline{At: hours(1)}, "--public-truth"},
		"that, on purpose":         {contest.Round{ClosesAt: hours(-2), Public: published}, Deadline{Open: true, PublicTruth: true}, "none []"},
	} {
		c.round.Name = "main"
		m, err := c.order.Apply(c.round, []store.Candidate{graded("a1", hours(-3)), late, imported}, noon)
		got := fmt.Sprint(err)
		if at := "none"; err == nil {
			if m.Round.ClosesAt != nil {
				at = fmt.Sprint(m.Round.ClosesAt.Sub(noon).Hours())
			}
			got = fmt.Sprintln(at, m.Late, m.InTime, m.Notes)
		}
		if !strings.Contains(got, c.want) || err != nil && !contest.IsRefusal(err) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func settled(name string) Facts {
	return Facts{Field: standing.Field{Round: contest.Round{Name: name, ClosesAt: hours(-1)}, Entries: []store.Candidate{graded("a1", hours(-3))}}, Now: noon}
}

func makeFinal(f *Facts) {
	f.Round.Final, f.Sources = true, []Facts{settled("source")}
	f.Rescores = []contest.Rescore{{From: "source", To: "main", State: contest.RescoreApplied}}
	f.Finalists = standing.Shortlist{{Source: "source", Submission: "a1", Participant: "a", Places: 1, Precedence: new(1.0)}}
}

func TestWhatStandsBetweenARoundAndItsResults(t *testing.T) {
	const all, late = " [fill unseal publish]", " [unseal publish]"
	leak := func(other contest.Round, sealed bool) func(*Facts) {
		other.Name = "other"
		return func(f *Facts) { f.Leaks = []Leak{{other, f.Round, 3, sealed}} }
	}
	state := func(s contest.State) func(*Facts) { return func(f *Facts) { f.Entries[0].State = s } }
	rescores := func(all ...contest.Rescore) func(*Facts) { return func(f *Facts) { f.Rescores = all } }
	arrival := func(round string, sent *time.Time) func(*Facts) {
		return func(f *Facts) { f.Arrivals = []store.Arrival{{Round: round, SentAt: *sent}} }
	}
	secondTeam := func(f *Facts) {
		f.Finalists = append(f.Finalists, store.Finalist{Source: "source", Submission: "b1", Participant: "b", Places: 1, Precedence: new(1.0)})
	}
	unsealed := func(f *Facts) { f.Round.Unsealed, f.Sources = true, nil }
	open := contest.Rescore{ID: 7, State: contest.RescoreOpen}
	type changes = []func(*Facts)
	for name, c := range map[string]struct {
		changes changes
		want    string
	}{
		"nothing":                      {nil, ""},
		"no deadline":                  {changes{func(f *Facts) { f.Round.ClosesAt = nil }}, "round close main" + all},
		"a deadline in a month":        {changes{func(f *Facts) { f.Round.ClosesAt = hours(720) }}, "round close main" + all},
		"on its way, in time":          {changes{arrival("main", hours(-2))}, "round check main" + all},
		"on its way to some round":     {changes{arrival("", hours(-2))}, "round check main" + all},
		"on its way, late":             {changes{arrival("main", hours(-1))}, ""},
		"on its way to another":        {changes{arrival("other", hours(-2))}, ""},
		"ranked, though late":          {changes{func(f *Facts) { f.Round.ClosesAt = hours(-4) }}, "round close main --at 2026-03-01T08:00:00Z --unrank" + all},
		"running":                      {changes{state(contest.Running)}, "queue" + all},
		"parked":                       {changes{state(contest.Parked)}, "retry --all" + all},
		"reinstated, but not restored": {changes{state(contest.Cancelled), func(f *Facts) { f.Entries[0].Stop = contest.Held }}, "reinstate a1 --restore" + all},
		"nobody is ranked":             {changes{state(contest.Failed)}, "list --round main [publish]"},
		"an open re-score":             {changes{rescores(open)}, "rescore apply 7" + all},
		"an outdated one":              {changes{rescores(contest.Rescore{ID: 7, State: contest.RescoreOpen, Outdated: true})}, "rescore cancel 7" + all},
		"one beside an amendment":      {changes{rescores(open, contest.Rescore{ID: 8, State: contest.RescoreOpen, Amendment: true})}, "rescore cancel 7" + all + ", rescore apply 8" + all},
		"predictions are gone":         {changes{func(f *Facts) { f.Lacking = []string{"a1"} }}, "rescore start --from main --to main --ids a1 --wait [publish]"},
		"an open round seals the same": {changes{leak(contest.Round{}, true)}, "round close other" + late},
		"it seals the public ones":     {changes{leak(contest.Round{}, false)}, "round close other [publish]"},
		"a final seals the same":       {changes{leak(contest.Round{Final: true}, true)}, "round unseal other" + late},

		"a whole final":               {changes{makeFinal}, ""},
		"an empty final":              {changes{makeFinal, rescores()}, "rescore start --from ROUND --to main --nominated --wait" + all},
		"its source is open":          {changes{makeFinal, func(f *Facts) { f.Sources[0].Round.ClosesAt = nil }}, "round close source" + all},
		"a nominee has no result":     {changes{makeFinal, secondTeam}, "rescore start --from source --to main --ids b1 --wait" + all},
		"that, after the unsealing":   {changes{makeFinal, secondTeam, unsealed}, "rescore start --from source --to main --ids b1 --wait" + all},
		"a finalist has no place yet": {changes{makeFinal, unsealed, func(f *Facts) { f.Finalists[0].Precedence = nil }}, "round check source" + all},
		"two finals seal the same":    {changes{makeFinal, leak(contest.Round{Final: true}, true)}, "round unseal main other" + late},
	} {
		f := settled("main")
		for _, change := range c.changes {
			change(&f)
		}
		var got []string
		for _, p := range Problems(f) {
			got = append(got, fmt.Sprint(strings.TrimPrefix(p.Command, "graderd "), " ", p.Blocks))
		}
		if text := strings.Join(got, ", "); text != c.want {
			t.Errorf("%s: got %q, want %q", name, text, c.want)
		}
	}
}

func TestARefusalNamesWhatBlocksItsStep(t *testing.T) {
	problems := []Problem{{Message: "one", Command: "graderd a", Blocks: fromUnsealing}, {Message: "two", Command: "graderd b", Blocks: []Step{Publishing}}}
	for step, want := range map[Step]string{
		Filling:    "<nil>",
		Unsealing:  "round main cannot be unsealed yet:\n- one: `graderd a`",
		Publishing: "round main cannot be published yet:\n- one: `graderd a`\n- two: `graderd b`",
	} {
		if got := fmt.Sprint(Refusal(step, "main", problems)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhichSealedMLPsAreStillSecret(t *testing.T) {
	for name, c := range map[string]struct {
		round    contest.Round
		arrivals []store.Arrival
		want     int
	}{
		"an open round's":            {contest.Round{ClosesAt: hours(1)}, nil, 1},
		"a closed round's":           {contest.Round{ClosesAt: hours(-1)}, nil, 0},
		"while an entry is arriving": {contest.Round{ClosesAt: hours(-1)}, []store.Arrival{{SentAt: *hours(-2)}}, 1},
		"a sealed final's":           {contest.Round{ClosesAt: hours(-1), Final: true}, nil, 1},
		"an unsealed final's":        {contest.Round{ClosesAt: hours(-1), Final: true, Unsealed: true}, nil, 0},
	} {
		if got := Leaks([]store.Overlap{{Round: "one", Other: "two", MLPs: 1}}, map[string]contest.Round{"one": c.round}, c.arrivals, noon); len(got) != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAFormChangesOnlyWhatWasEdited(t *testing.T) {
	type form struct {
		Hidden bool `json:"hidden"`
		Quota  int  `json:"quota"`
	}
	shown := form{false, 1}
	for _, c := range []struct {
		edited, present, want form
		refusal               error
	}{
		{form{false, 2}, shown, form{false, 2}, nil},
		{form{false, 2}, form{true, 1}, form{true, 2}, nil},
		{form{false, 2}, form{false, 2}, form{false, 2}, nil},
		{form{false, 2}, form{false, 3}, form{false, 3}, ErrStalePage},
	} {
		if got, err := Merge(shown, c.edited, c.present); got != c.want || !errors.Is(err, c.refusal) {
			t.Errorf("%+v: got %+v and %v", c, got, err)
		}
	}
}
