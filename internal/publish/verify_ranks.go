package publish

import "graderd/internal/ranking"

func (v *verifier) checkRanks() {
	r := v.results
	var entries []ranking.Entry
	for _, e := range r.Entries {
		entries = append(entries, ranking.Entry{Submission: e.Submission, Participant: e.Participant, Score: e.Score, SubmittedAt: e.SubmittedAt, TieScores: e.TieScores})
	}
	board := ranking.Place(entries, r.Round.Extensions, r.Round.Ties)
	type place struct{ line, rank int }
	places := map[string]place{}
	for i, e := range board {
		if r.Format == 1 { // in which no two entries share a rank
			e.Rank = i + 1
		}
		places[e.Submission] = place{i + 1, e.Rank}
	}
	ordered := true
	for i, e := range r.Entries {
		if due := places[e.Submission]; due != (place{i + 1, e.Rank}) {
			v.note("submission %.200s of %.200s has rank %d on line %d, but the scores give it rank %d on line %d", e.Submission, e.Participant, e.Rank, i+1, due.rank, due.line)
			ordered = false
		}
	}
	for i, due := range r.prizeRanks() {
		if e := r.Entries[i]; ordered && r.Format > 1 && e.PrizeRank != due {
			v.note("submission %.200s of %.200s has rank %d for the prizes, but the ranks give it %d", e.Submission, e.Participant, e.PrizeRank, due)
		}
	}
	// Ranges follow from the order, and cost too much to work out for entries that are only a line of JSON.
	if ordered && len(v.unread) == 0 {
		v.checkRanges(board)
	}
}

func (v *verifier) checkRanges(board []ranking.Entry) {
	for i, r := range v.ranges(board) {
		e := v.results.Entries[i]
		if r != (ranking.Range{Low: e.RankLow, High: e.RankHigh, TiedWithNext: e.TiedWithNext}) {
			v.note("submission %.200s of %.200s does not have the likely ranks or the tie that the scores give: %d to %d, and %t",
				e.Submission, e.Participant, r.Low, r.High, r.TiedWithNext)
		}
	}
}

func (v *verifier) ranges(board []ranking.Entry) []ranking.Range {
	var lists [][]float64
	scores := map[string]ranking.ByMLP{}
	for _, e := range v.results.Entries {
		scores[e.Submission] = e.scores()
		lists = append(lists, scores[e.Submission].Ranked(nil))
	}
	if v.results.Format == 1 {
		return format1Ranges(lists)
	}
	return ranking.Doubts(board, scores, v.results.Round.Extensions)
}
