// Package standing decides who counts: which grading of each submission, which submissions of each participant, and the leaderboard.
//
// The rules are pure functions of what is stored, in choice.go, shortlist.go, field.go and selection.go. Each use case changes one
// fact, such as a mark or a re-score's state, and then has update.go store what the rules now give. None works that out for itself.
package standing

import (
	"cmp"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// A submission's gradings in a round form lines. One line starts with its live grading, and one with each re-score that it is in.
// A line grows by a successor whenever it has no grading under the round's present amendment.

// A Choice is the grading of a submission that counts in a round.
type Choice struct {
	store.Candidate
	// Outdated is set if it is under another amendment than the round's, and must be judged again.
	Outdated bool
}

// Choose picks one grading for each submission of a round: of the line whose re-score was applied last,
// the one under the amendment, or else the latest. Applied lists the re-scores in force, in the order of their applying.
func Choose(gradings []store.Candidate, applied []int64, amendment int64) []Choice {
	lines := map[int64]int{0: 0}
	for i, rescore := range applied {
		lines[rescore] = i + 1
	}
	preferred := func(a, b store.Candidate) bool {
		switch {
		case a.Basis != b.Basis:
			return lines[a.Basis] > lines[b.Basis]
		case (a.Amendment == amendment) != (b.Amendment == amendment):
			return a.Amendment == amendment
		}
		return a.Grading > b.Grading
	}
	best := map[string]store.Candidate{}
	for _, g := range gradings {
		if _, inForce := lines[g.Basis]; !inForce || g.Stop == contest.Obsolete {
			continue
		}
		if other, seen := best[g.Submission]; !seen || preferred(g, other) {
			best[g.Submission] = g
		}
	}
	choices := make([]Choice, 0, len(best))
	for _, g := range best {
		choices = append(choices, Choice{g, g.Amendment != amendment && g.State != contest.Cancelled && !g.Barred()})
	}
	slices.SortFunc(choices, func(a, b Choice) int { return cmp.Compare(a.Grading, b.Grading) })
	return choices
}

// Entry is the Choice as it will be stored: an outdated one makes way for a successor that has no score yet.
func (c Choice) Entry() store.Candidate {
	entry := c.Candidate
	if c.Outdated {
		entry.State, entry.Failure, entry.PublicScore, entry.FullScore = contest.Queued, "", nil, nil
	}
	return entry
}

// Moves lead from the gradings that are marked as current to the Choices.
type Moves struct {
	Unmark, Mark []int64
	Succeed      []int64 // these get a successor, which is current
	Abandon      []int64 // these are unfinished, and their line has moved on
}

// Reconcile lists the Moves. A grading whose line is only overtaken runs on, since a revert would bring it back.
func Reconcile(gradings []store.Candidate, choices []Choice) (m Moves) {
	chosen := make(map[string]Choice, len(choices))
	for _, c := range choices {
		chosen[c.Submission] = c
		if c.Outdated {
			m.Succeed = append(m.Succeed, c.Grading)
		}
	}
	for _, g := range gradings {
		choice, hasOne := chosen[g.Submission]
		counts := g.Grading == choice.Grading && !choice.Outdated
		if g.Current && !counts {
			m.Unmark = append(m.Unmark, g.Grading)
		}
		if !g.Current && counts {
			m.Mark = append(m.Mark, g.Grading)
		}
		if hasOne && !counts && g.Basis == choice.Basis && !g.State.Ended() {
			m.Abandon = append(m.Abandon, g.Grading)
		}
	}
	return m
}

// inForce picks the applied ones from a round's re-scores.
func inForce(rescores []contest.Rescore) []contest.Rescore {
	return slices.DeleteFunc(slices.Clone(rescores), func(r contest.Rescore) bool { return r.State != contest.RescoreApplied })
}

func numbers(rescores []contest.Rescore) (ids []int64) {
	for _, r := range rescores {
		ids = append(ids, r.ID)
	}
	return ids
}

// Overtaker is the latest of the applied re-scores that has replaced a grading of one of them, or 0.
func Overtaker(gradings []store.Candidate, applied []int64, rescore int64) int64 {
	own := map[string]bool{}
	for _, g := range gradings {
		if g.Basis == rescore && g.Stop != contest.Obsolete {
			own[g.Submission] = true
		}
	}
	overtakes := map[int64]bool{}
	for _, g := range gradings {
		if own[g.Submission] && g.Stop != contest.Obsolete {
			overtakes[g.Basis] = true
		}
	}
	for _, later := range slices.Backward(applied[slices.Index(applied, rescore)+1:]) {
		if overtakes[later] {
			return later
		}
	}
	return 0
}
