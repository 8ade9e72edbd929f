package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/store"
)

// A Finding is one reason to review a submission: the flags of one of its gradings, in any round, or its likeness to an earlier entry.
type Finding struct {
	ID      string `json:"id"`
	Kind    Kind   `json:"kind"`
	Round   string `json:"round"`
	Grading int64  `json:"grading,omitempty"`
	// Current is false for the flags of a grading that does not count.
	Current bool     `json:"current" doc:"false for the flags of a grading that does not count"`
	Texts   []string `json:"texts"`
	Cleared bool     `json:"cleared"`
}

// mostMatches bounds the list of an entry that has many heirs.
const mostMatches = 50

// kinds has the weightiest first.
var kinds = []Kind{Suspects, Copied, Similar, Noise}

// A findingSet is a submission's findings, its group of copies if it is in one, and its matches on either side.
type findingSet struct {
	findings []Finding
	copies   *Group
	matches  []contest.MatchedCase
}

func gatherFindings(ctx context.Context, s *store.Store, ids []string) (map[string]findingSet, error) {
	flagged, err := s.FlagsOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	matches, err := matchedCases(ctx, s, ids...)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(matches, func(a, b contest.MatchedCase) int { return b.Shared - a.Shared })
	found, groupsIn := map[string]findingSet{}, map[string][]Group{}
	for _, id := range ids {
		own, err := s.OwnGrading(ctx, id)
		if err != nil {
			return nil, err
		}
		groups, known := groupsIn[own.Round.Name]
		if !known {
			if groups, err = copiesIn(ctx, s, own.Round); err != nil {
				return nil, err
			}
			groupsIn[own.Round.Name] = groups
		}
		found[id] = newFindingSet(own.Submission, flagged, groups, matches)
	}
	return found, nil
}

func newFindingSet(sub contest.Submission, flagged []store.FlaggedGrading, groups []Group, matches []contest.MatchedCase) (f findingSet) {
	for _, g := range flagged {
		// Judging the same runs again repeats their flags.
		if g.Submission == sub.ID && !slices.ContainsFunc(f.findings, func(other Finding) bool { return other.ID == g.Finding }) {
			f.findings = append(f.findings, flagsOf(g))
		}
	}
	for _, g := range groups {
		if !slices.ContainsFunc(g.Members, func(m Member) bool { return m.Submission == sub.ID }) {
			continue
		}
		f.copies = &g
		if first := g.Members[0]; first.Participant != sub.Participant {
			text := fmt.Sprintf("it is like %s, which %s sent earlier", first.Submission, first.Participant)
			f.findings = append(f.findings, Finding{ID: g.finding(), Kind: Copied, Round: g.Round, Current: true, Texts: []string{text}})
		}
	}
	for _, m := range matches {
		if m.Submission == sub.ID {
			f.matches = append(f.matches, m)
			f.findings = append(f.findings, Finding{ID: matchFinding(m), Kind: Similar, Round: sub.Round, Current: true, Texts: []string{likeness(m)}})
		}
	}
	for _, m := range matches {
		if m.Other == sub.ID && len(f.matches) < mostMatches {
			f.matches = append(f.matches, m)
		}
	}
	for i, finding := range f.findings {
		f.findings[i].Cleared = sub.Clearance.Clears(finding.ID)
	}
	slices.SortStableFunc(f.findings, func(a, b Finding) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return f
}

func flagsOf(g store.FlaggedGrading) Finding {
	kind, _, _ := strings.Cut(g.Finding, ":")
	f := Finding{ID: g.Finding, Kind: Kind(kind), Round: g.Round, Grading: g.Grading, Current: g.Current}
	for _, suspect := range []bool{true, false} {
		for _, r := range g.Results {
			if r.Suspect() == suspect {
				f.Texts = append(f.Texts, fmt.Sprintf("MLP %d: %s", r.Position, r.Flag))
			}
		}
	}
	if g.Failure != "" {
		f.Texts = append(f.Texts, g.Failure)
	}
	return f
}

// waiting lists the kinds of which some findings are not cleared.
func waiting(findings []Finding) (open []Kind) {
	for _, f := range findings {
		if !f.Cleared {
			open = append(open, f.Kind)
		}
	}
	return slices.Compact(open)
}

// Undecided gives the lists in which each of some submissions waits.
func Undecided(ctx context.Context, s *store.Store, ids []string) (map[string][]Kind, error) {
	found, err := gatherFindings(ctx, s, ids)
	open := map[string][]Kind{}
	for id, f := range found {
		open[id] = waiting(slices.DeleteFunc(f.findings, func(f Finding) bool { return !f.Current }))
	}
	return open, err
}

// ListKinds names some lists in a sentence.
func ListKinds(kinds []Kind) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Noun())
	}
	return english.WordSeries(names, "and")
}

// A Clearing says which of a submission's findings an admin clears.
type Clearing struct {
	// Kind is the list to take it off. By default that is the first in which it waits for a finding that was shown.
	Kind Kind
	// Shown, unless it is nil, names the findings that the admin has seen. No other is cleared.
	Shown []string
}

func (c Clearing) covers(findings []Finding) (ids []string) {
	seen := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return c.Shown != nil && !slices.Contains(c.Shown, f.ID) })
	kind := cmp.Or(c.Kind, cmp.Or(waiting(seen)...))
	for _, f := range seen {
		if f.Kind == kind {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// Clear says that some findings about a submission are no fault of its. It returns the lists in which it still waits.
func Clear(ctx context.Context, s *store.Store, act store.Act, id string, c Clearing) ([]Kind, error) {
	if c.Kind != "" {
		if err := c.Kind.check(); err != nil {
			return nil, err
		}
	}
	found, err := gatherFindings(ctx, s, []string{id})
	if err != nil {
		return nil, err
	}
	findings := found[id].findings
	if c.Kind != "" && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == c.Kind }) {
		return nil, contest.RefuseAs(contest.ErrNotFound, "submission %q is not among the %s; see `graderd review show %[1]s`", id, c.Kind.Noun())
	}
	clearance := &contest.Clearance{Who: act.Who, Why: act.Why, At: time.Now().UTC(), Covers: append([]string{}, c.covers(findings)...)}
	err = s.Change(ctx, fmt.Sprintf("clear %q", id), func(tx store.Tx) error {
		own, err := tx.OwnGrading(ctx, id)
		if err != nil {
			return err
		}
		if len(findings) == 0 {
			return contest.RefuseAs(contest.ErrConflict, "submission %q has no flag and is like no earlier entry, so there is nothing to clear", id)
		}
		if earlier := own.Submission.Clearance; earlier != nil {
			clearance.Covers = append(clearance.Covers, earlier.Covers...)
		}
		slices.Sort(clearance.Covers)
		clearance.Covers = slices.Compact(clearance.Covers)
		if err := tx.SetClearance(ctx, id, clearance); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "review clear", id)
	})
	return waiting(slices.DeleteFunc(findings, func(f Finding) bool { return clearance.Clears(f.ID) })), err
}

// Reopen undoes every Clear of a submission.
func Reopen(ctx context.Context, s *store.Store, act store.Act, id string) error {
	return s.Change(ctx, fmt.Sprintf("reopen %.100q", id), func(tx store.Tx) error {
		own, err := tx.OwnGrading(ctx, id)
		if err != nil {
			return err
		}
		if own.Submission.Clearance == nil {
			return contest.RefuseAs(contest.ErrNotFound, "no submission %.100q is cleared", id)
		}
		if err := tx.SetClearance(ctx, id, nil); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "review reopen", id)
	})
}
