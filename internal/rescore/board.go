package rescore

import (
	"cmp"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/standing"
)

// A Board is a leaderboard as it is, and the target round's as it would be.
type Board struct {
	// Before is the target round, unless that is empty and is a final, or the re-score brings everyone over from the source.
	Before string     `json:"before" doc:"the round whose leaderboard the old places are on"`
	Movers int        `json:"movers"`
	Rows   []BoardRow `json:"participants"` // movers first
}

// A BoardRow is one participant's two places. A nil one is off the leaderboard.
type BoardRow struct {
	Participant string          `json:"participant"`
	Old         *Place          `json:"old"`
	New         *Place          `json:"new"`
	Causes      []ranking.Cause `json:"causes"` // empty if only others have moved
	// Pending is set if the target round has yet to judge a submission that the new place depends on.
	Pending bool `json:"pending,omitempty" doc:"an amendment has yet to judge its submission"`
	// LeftOut says why the old place's submission has no result in the re-score, if the participant's place is another for that.
	LeftOut string `json:"left_out,omitempty" enum:"not selected,cancelled"`
}

// A Place is a line of a leaderboard.
type Place struct {
	Rank       int     `json:"rank"`
	Submission string  `json:"submission"`
	Score      float64 `json:"score"`
}

func newBoard(effect standing.Effect, causes map[string][]ranking.Cause) Board {
	board, before := Board{Before: effect.To.Name, Rows: []BoardRow{}}, effect.Before
	leftOut := func(line standing.Line) bool { return causes[line.Submission] == nil }
	if len(before) == 0 && (effect.To.Final || !slices.ContainsFunc(effect.Source, leftOut)) {
		board.Before, before = effect.From.Name, effect.Source
	}
	rows := map[string]int{}
	for i, e := range effect.After {
		rows[e.Participant] = i
		board.Rows = append(board.Rows, BoardRow{Participant: e.Participant, New: &Place{e.Rank, e.Submission, e.Score}})
	}
	for _, e := range before {
		if _, stays := rows[e.Participant]; !stays {
			rows[e.Participant] = len(board.Rows)
			board.Rows = append(board.Rows, BoardRow{Participant: e.Participant})
		}
		board.Rows[rows[e.Participant]].Old = &Place{e.Rank, e.Submission, e.Score}
	}
	progress := newProgress(effect)
	for i := range board.Rows {
		row := &board.Rows[i]
		row.Causes = row.causes(causes)
		row.Pending = progress.pending(*row)
		row.LeftOut = progress.leftOut(*row)
		if row.Moved() {
			board.Movers++
		}
	}
	slices.SortStableFunc(board.Rows, func(a, b BoardRow) int {
		return cmp.Or(cmp.Compare(b.rankMove(len(rows)), a.rankMove(len(rows))), cmp.Compare(b.scoreMove(), a.scoreMove()))
	})
	return board
}

// causes gathers those of the row's submissions.
func (r BoardRow) causes(bySubmission map[string][]ranking.Cause) []ranking.Cause {
	all := []ranking.Cause{}
	for _, place := range []*Place{r.Old, r.New} {
		if place == nil || r.scoreMove() == 0 {
			continue
		}
		for _, cause := range bySubmission[place.Submission] {
			if !slices.Contains(all, cause) {
				all = append(all, cause)
			}
		}
	}
	return all
}

// progress is how far a re-score has come with each submission and participant.
type progress struct {
	states     map[string]contest.State // of the submissions that it selects
	waiting    map[string]bool          // submissions that the target round has yet to judge
	unfinished map[string]bool          // participants
}

func newProgress(effect standing.Effect) progress {
	p := progress{map[string]contest.State{}, map[string]bool{}, map[string]bool{}}
	for _, submission := range effect.Waiting {
		p.waiting[submission] = true
	}
	for _, pair := range effect.Pairs {
		p.states[pair.Submission] = pair.New.State
		if !pair.New.State.Ended() {
			p.waiting[pair.Submission] = true
			p.unfinished[pair.Participant] = true
		}
	}
	return p
}

func (p progress) pending(r BoardRow) bool {
	return r.Old != nil && p.waiting[r.Old.Submission] || r.New == nil && p.unfinished[r.Participant]
}

func (p progress) leftOut(r BoardRow) string {
	if r.Old == nil || r.scoreMove() == 0 || p.pending(r) {
		return ""
	}
	state, selected := p.states[r.Old.Submission]
	switch {
	case !selected && r.New == nil:
		return "not selected"
	case state == contest.Cancelled:
		return "cancelled"
	}
	return ""
}

// Moved reports whether the rank, the score or the submission differs.
func (r BoardRow) Moved() bool { return r.Old == nil || r.New == nil || *r.Old != *r.New }

func (r BoardRow) rankMove(most int) int {
	if r.Old == nil || r.New == nil {
		return most
	}
	return max(r.New.Rank-r.Old.Rank, r.Old.Rank-r.New.Rank)
}

func (r BoardRow) scoreMove() float64 {
	if r.Old == nil || r.New == nil {
		return move(nil, nil)
	}
	return move(&r.Old.Score, &r.New.Score)
}
