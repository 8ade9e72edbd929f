package rescore

import (
	"cmp"
	"slices"

	"graderd/internal/ranking"
	"graderd/internal/standing"
)

// A Board is a leaderboard as it is, and the target round's as it would be.
type Board struct {
	// Before is the target round, unless that is empty and is a final, or the re-score brings everyone over from the source.
	Before string     `json:"before"`
	Movers int        `json:"movers"`
	Rows   []BoardRow `json:"participants"` // movers first
}

// A BoardRow is one participant's two places. A nil one is off the leaderboard.
type BoardRow struct {
	Participant string          `json:"participant"`
	Old         *Place          `json:"old"`
	New         *Place          `json:"new"`
	Causes      []ranking.Cause `json:"causes"` // empty if only others have moved
	// Pending is set if the target round has yet to judge the old place's submission.
	Pending bool `json:"pending,omitempty"`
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
		board.Rows = append(board.Rows, BoardRow{Participant: e.Participant, New: &Place{i + 1, e.Submission, e.Score}})
	}
	for i, e := range before {
		if _, stays := rows[e.Participant]; !stays {
			rows[e.Participant], board.Rows = len(board.Rows), append(board.Rows, BoardRow{Participant: e.Participant})
		}
		board.Rows[rows[e.Participant]].Old = &Place{i + 1, e.Submission, e.Score}
	}
	pending := map[string]bool{}
	for _, submission := range effect.Waiting {
		pending[submission] = true
	}
	for i := range board.Rows {
		row := &board.Rows[i]
		row.Causes, row.Pending = []ranking.Cause{}, row.Old != nil && pending[row.Old.Submission]
		for _, place := range []*Place{row.Old, row.New} {
			if place != nil && row.scoreMove() > 0 {
				row.Causes = append(row.Causes, slices.DeleteFunc(slices.Clone(causes[place.Submission]), func(c ranking.Cause) bool { return slices.Contains(row.Causes, c) })...)
			}
		}
		if row.Moved() {
			board.Movers++
		}
	}
	slices.SortStableFunc(board.Rows, func(a, b BoardRow) int {
		return cmp.Or(cmp.Compare(b.rankMove(len(rows)), a.rankMove(len(rows))), cmp.Compare(b.scoreMove(), a.scoreMove()))
	})
	return board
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
