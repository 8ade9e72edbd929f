package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
)

// A Round is what anyone may know of one that is not secret: not where its dataset is, nor which of its MLPs are sealed.
type Round struct {
	Name     string           `json:"name"`
	Rules    contest.Rulebook `json:"rules"`
	Cores    int              `json:"cores"`
	Public   int              `json:"public_mlps"`
	Sealed   int              `json:"sealed_mlps"`
	Unsealed bool             `json:"unsealed"`
	ClosesAt *time.Time       `json:"closes_at"`
	Closed   bool             `json:"closed"`
	Final    bool             `json:"final,omitempty"`
	contest.Settings
	NotOpenYet        bool `json:"not_open_yet,omitempty"`
	NominationsClosed bool `json:"nominations_closed,omitempty"`
	// FillsPlaces, Extensions and Ties are as in a contest.Round.
	FillsPlaces bool                `json:"fills_places,omitempty" doc:"places that a participant leaves free, or loses, go to their next best entries"`
	Extensions  []contest.Extension `json:"extensions,omitempty" doc:"MLPs that were added to a final"`
	Ties        [][]string          `json:"ties,omitempty" doc:"lists of submissions that share a rank by decision"`
	Amendments  []Amendment         `json:"amendments,omitempty" doc:"given where one round is asked for"`
	// These are for the admins' view.
	Definition *contest.Round `json:"definition,omitempty" doc:"in the admin view: its datasets and ranges too"`
	Warnings   []string       `json:"warnings,omitempty" doc:"in the admin view"`
}

// NewRound is the public view of a round.
func NewRound(r contest.Round) Round {
	now := time.Now()
	view := Round{
		Name: r.Name, Rules: r.Rules, Cores: r.Cores, Public: r.Public.Count, Sealed: r.Sealed.Count, Unsealed: r.Unsealed, Final: r.Final,
		ClosesAt: r.ClosesAt, Closed: r.ClosedAt(now), NotOpenYet: !r.OpenedAt(now), Settings: r.Settings, Ties: r.Ties,
	}
	if r.Nominations > 0 {
		view.NominationsClosed, view.FillsPlaces = r.NominationsClosedAt(now), r.FillsPlaces
	}
	for _, e := range r.Extensions {
		e.Source = ""
		view.Extensions = append(view.Extensions, e)
	}
	return view
}

// NominationsEnd is when they close, if that is known.
func (r Round) NominationsEnd() *time.Time { return cmp.Or(r.NominationsCloseAt, r.ClosesAt) }

// Secret reports whether only admins may know of the round.
func (r Round) Secret() bool { return r.Hidden || r.Final && !r.Unsealed }

// State says in a word or two where the round stands.
func (r Round) State() string {
	switch {
	case r.Unsealed:
		return "unsealed"
	case r.Final:
		return "sealed final"
	case r.Closed:
		return "closed"
	case r.NotOpenYet:
		return "not open yet"
	}
	return "open"
}

// Suite counts the round's MLPs in words.
func (r Round) Suite() string {
	if r.Unsealed {
		return fmt.Sprintf("%d public, %d unsealed", r.Public, r.Sealed)
	}
	return fmt.Sprintf("%d public, %d sealed", r.Public, r.Sealed)
}

// Limits puts the rulebook in sentences.
func (r Round) Limits() []string {
	rules := r.Rules
	seconds := func(s float64) string { return humanize.Ftoa(s) + " s" }
	limits := []string{fmt.Sprintf("For each MLP of %d × %d, predict() gets %s FLOPs, as flopscope %s counts them, and %s.",
		rules.Width, rules.Depth, humanize.Comma(rules.FLOPBudget), rules.Flopscope, seconds(rules.WallLimit))}
	if rules.ResidualLimit.Finite() {
		limits = append(limits, fmt.Sprintf("At most %s of that may be spent outside flopscope.", seconds(float64(rules.ResidualLimit))))
	}
	if rules.Lambda > 0 {
		limits = append(limits, fmt.Sprintf("Each second outside flopscope costs %s FLOPs.", humanize.Commaf(rules.Lambda)))
	}
	limits = append(limits, fmt.Sprintf("The import and setup() get %s. Python objects may take %s, and arrays %s.",
		seconds(rules.SetupTimeout), humanize.IBytes(uint64(rules.MemoryLimitMB)<<20), humanize.IBytes(uint64(rules.ArrayMemoryLimitMB)<<20)))
	limits = append(limits, "Entries run under Python "+rulebook.Explicit(rules).Python+".")
	if rules.PurePython {
		limits = append(limits, "Threads, processes and native code are not allowed.")
	}
	return limits
}
