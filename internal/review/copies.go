// Package review gathers what an admin needs to clear or disqualify a submission.
package review

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// tracedMLPs is how many of a grading's first predictions are compared. One equal to the bit shows a copy; the others cover a failure.
const tracedMLPs = 3

// A Group is submissions of several teams that have the same archive or the same predictions.
type Group struct {
	Round   string   `json:"round"`
	Teams   int      `json:"teams"`
	Members []Member `json:"members" doc:"earliest first"`
}

// A Member says how it is like an earlier one. The first is like none.
type Member struct {
	contest.Case
	Like    string `json:"like,omitempty" doc:"in a group, the earlier submission that it resembles"`
	Because string `json:"because,omitempty" enum:"equal archive,equal predictions"`
}

// Copies lists the groups of every round but the finals, whose entries come from the others. Leaders come first.
func Copies(ctx context.Context, s *store.Store) ([]Group, error) {
	rounds, err := s.Rounds(ctx)
	if err != nil {
		return nil, err
	}
	var all []Group
	for _, round := range rounds {
		if round.Final {
			continue
		}
		groups, err := copiesIn(ctx, s, round)
		if err != nil {
			return nil, err
		}
		all = append(all, groups...)
	}
	slices.SortStableFunc(all, func(a, b Group) int { return cmp.Compare(a.bestRank(), b.bestRank()) })
	return all, nil
}

func copiesIn(ctx context.Context, s *store.Store, round contest.Round) ([]Group, error) {
	traces, err := s.Traces(ctx, round.Name, tracedMLPs)
	// Any entry may give up and return zeros.
	zeros := fmt.Sprintf("%x", sha256.Sum256(make([]byte, 4*round.Rules.Width*round.Rules.Depth)))
	return group(traces, zeros), err
}

// group takes traces in the order of their sending.
func group(traces []store.Trace, common string) (groups []Group) {
	members, earlier := make([]Member, len(traces)), make([]int, len(traces))
	root := func(i int) int {
		for earlier[i] != i {
			earlier[i], i = earlier[earlier[i]], earlier[i]
		}
		return i
	}
	first := map[string]int{}
	for i, t := range traces {
		members[i].Case, earlier[i] = t.Case, i
		for n, sum := range append([]string{t.Archive}, t.Predictions...) {
			j, seen := first[sum]
			if !seen {
				first[sum] = i
			}
			if !seen || j == i || sum == common {
				continue
			}
			if members[i].Like == "" {
				members[i].Like = traces[j].Submission
				members[i].Because = "equal predictions"
				if n == 0 {
					members[i].Because = "equal archive"
				}
			}
			a, b := root(i), root(j)
			earlier[max(a, b)] = min(a, b)
		}
	}
	byRoot := make([][]Member, len(members))
	for i, m := range members {
		byRoot[root(i)] = append(byRoot[root(i)], m)
	}
	for _, alike := range byRoot {
		teams := map[string]bool{}
		for _, m := range alike {
			teams[m.Participant] = true
		}
		if len(teams) < 2 {
			continue
		}
		g := Group{alike[0].Round, len(teams), alike}
		for i, m := range g.Members {
			if !m.Clearance.Clears(g.finding()) {
				g.Members[i].Clearance = nil // of other findings
			}
		}
		groups = append(groups, g)
	}
	return groups
}

// Decided reports whether an admin has dealt with every member that is not the first team's.
func (g Group) Decided() bool {
	return !slices.ContainsFunc(g.Members, func(m Member) bool {
		return m.Participant != g.Members[0].Participant && !m.Clearance.Clears(g.finding()) && m.Disqualification == nil
	})
}

// finding is that a submission is like the group's first. If an earlier one turns up, that is a new finding.
func (g Group) finding() string { return string(Copied) + ":" + g.Members[0].Submission }

func (g Group) bestRank() int {
	best := math.MaxInt
	for _, m := range g.Members {
		if m.Rank != nil {
			best = min(best, *m.Rank)
		}
	}
	return best
}
