package standing

import (
	"cmp"
	"math"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/store"
)

// A Shortlist has each participant's submissions in the order in which they take that participant's places.
// Those that are barred or unfinished are on it too, so that it is the same whenever it is drawn up.
type Shortlist []store.Finalist

// chosenFirst is a precedence below every score.
const chosenFirst = -1

// NewShortlist is that of a round's nominations: the chosen entries first, and then the best on the public MLPs.
// A round without nominations sends to a final what the fills pick, and of a team whose best they ask for, only one.
func NewShortlist(round contest.Round, entries []store.Candidate, fills []contest.Selection) (list Shortlist) {
	if round.Nominations > 0 {
		fills = []contest.Selection{{}}
	}
	onlyBest := map[string]bool{}
	for _, e := range entries {
		if slices.ContainsFunc(fills, func(s contest.Selection) bool { return s.Best && matches(s, e) }) {
			onlyBest[e.Participant] = true
		}
	}
	for _, e := range entries {
		if e.Withdrawn || e.Late || !slices.ContainsFunc(fills, func(s contest.Selection) bool { return matches(s, e) }) {
			continue
		}
		f := newFinalist(round, e)
		cancelled := e.Stop == contest.ByAdmin
		failed := e.State == contest.Failed && e.Amendment == round.Amendment
		named := slices.ContainsFunc(fills, func(s contest.Selection) bool { return slices.Contains(s.IDs, e.Submission) })
		switch limited := round.Nominations > 0 || onlyBest[e.Participant]; {
		case limited && !failed && !cancelled:
			f.Places, f.Precedence = max(round.Nominations, 1), precedence(round, e, keepsPlace(f))
		case !limited && (named || !cancelled):
			f.Precedence = new(0.0) // all of the team's run, so they need no order
		default:
			continue
		}
		list = append(list, f)
	}
	return list
}

// newFinalist has no place in line yet.
func newFinalist(round contest.Round, e store.Candidate) store.Finalist {
	f := store.Finalist{Source: round.Name, Submission: e.Submission, Participant: e.Participant, SubmittedAt: e.SubmittedAt, Barred: e.Barred()}
	f.DisqualifiedSince = e.DisqualifiedSince
	if round.Nominations > 0 && !round.FillsPlaces {
		f.FixedAt = cmp.Or(round.Until(e.Until).NominationsEnd(), &never)
	}
	return f
}

// precedence never goes by sealed MLPs beside public ones, or the finalists would depend on which round is unsealed first.
// An entry that keeps its place is judged no more, so it goes by the score that it last had.
func precedence(round contest.Round, e store.Candidate, keepsPlace bool) *float64 {
	switch {
	case !keepsPlace && (e.FullScore == nil || e.Amendment != round.Amendment):
		return nil
	case e.Chosen && round.Nominations > 0:
		return new(float64(chosenFirst))
	}
	return cmp.Or(e.PublicScore, e.FullScore)
}

// never is when nominations close that have no end yet.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// keepsPlace reports whether an entry was disqualified only after its participant's nominees were final. No other then replaces it.
func keepsPlace(f store.Finalist) bool {
	return f.Barred && f.FixedAt != nil && f.DisqualifiedSince != nil && !f.DisqualifiedSince.Before(*f.FixedAt)
}

// First gives each participant's places to the first of their submissions that are not barred, and are eligible.
// Unless their places are filled, one who has chosen any has only those.
func (list Shortlist) First(eligible func(submission string) bool) (first Shortlist) {
	type team struct{ source, participant string }
	taken, chose := map[team]int{}, map[team]bool{}
	for _, f := range slices.SortedFunc(slices.Values(list), inLine) {
		t := team{f.Source, f.Participant}
		chosen := f.Precedence != nil && *f.Precedence == chosenFirst
		counts := !f.Barred && eligible(f.Submission)
		if !counts && !keepsPlace(f) || f.Places > 0 && taken[t] >= f.Places || chose[t] && !chosen {
			continue
		}
		taken[t]++
		chose[t] = chosen && f.FixedAt != nil
		if counts {
			first = append(first, f)
		}
	}
	return first
}

// Due lists those that have a place.
func (list Shortlist) Due() Shortlist { return list.First(func(string) bool { return true }) }

// IDs is the set of the list's submissions.
func (list Shortlist) IDs() map[string]bool {
	ids := make(map[string]bool, len(list))
	for _, f := range list {
		ids[f.Submission] = true
	}
	return ids
}

func inLine(a, b store.Finalist) int {
	last := math.Inf(1)
	return cmp.Or(cmp.Compare(a.Participant, b.Participant), cmp.Compare(*cmp.Or(a.Precedence, &last), *cmp.Or(b.Precedence, &last)),
		a.SubmittedAt.Compare(b.SubmittedAt), cmp.Compare(a.Submission, b.Submission))
}

// Complete is the one change to a stored Shortlist. A submission that had no score in the source, as it was disqualified before it got one,
// takes its place from the source's present list, or leaves if it is not on that. One that is barred stays as it is, since the bar may be lifted.
func (list Shortlist) Complete(source string, present Shortlist) (completed Shortlist) {
	for _, f := range list {
		if f.Source == source && f.Precedence == nil && !f.Barred {
			i := slices.IndexFunc(present, func(p store.Finalist) bool { return p.Submission == f.Submission })
			if i < 0 {
				continue
			}
			f.Precedence = present[i].Precedence
		}
		completed = append(completed, f)
	}
	return completed
}

// A Nominee is a submission that counts when its round is unsealed, and in a final.
type Nominee struct {
	Submission  string   `json:"submission"`
	Participant string   `json:"participant"`
	FileName    string   `json:"file_name,omitempty"`
	Chosen      bool     `json:"chosen"`       // or else it is among the best on the public MLPs
	PublicScore *float64 `json:"public_score"` // nil until it is graded
}

// Nominees lists a round's as things stand. A choice holds its place while it is being graded.
func Nominees(round contest.Round, entries []store.Candidate) (nominees []Nominee) {
	running := map[string]store.Candidate{}
	for _, e := range entries {
		if e.State == contest.Graded || e.Chosen && !e.State.Ended() {
			running[e.Submission] = e
		}
	}
	list := NewShortlist(round, entries, nil)
	for i, f := range list {
		if running[f.Submission].Chosen {
			list[i].Precedence = new(float64(chosenFirst))
		}
	}
	for _, f := range list.First(func(id string) bool { return running[id].Submission != "" }) {
		e := running[f.Submission]
		nominees = append(nominees, Nominee{e.Submission, e.Participant, e.FileName, e.Chosen, e.PublicScore})
	}
	return nominees
}
