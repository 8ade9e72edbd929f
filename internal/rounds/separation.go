package rounds

import (
	"context"
	"fmt"
	"slices"

	"graderd/internal/ranking"
	"graderd/internal/report"
	"graderd/store"
)

// comparedLeaders is how far down a final's leaderboard a Separation looks, if no entries are named.
const comparedLeaders = 10

// A Separation says how far a final is from telling two neighbours apart.
type Separation struct {
	A     string `json:"a"`
	B     string `json:"b"`
	MLPs  int    `json:"mlps" doc:"that both have run"`
	Clear bool   `json:"clear" doc:"those tell them apart"`
	// More is nil if they are Clear, or no number can be told.
	More *int `json:"more_mlps" doc:"an estimate of how many more would, four times in five; null if they are clear, or show no difference"`
}

func (s Separation) String() string {
	pair, run := fmt.Sprintf("%s and %s", s.A, s.B), report.MLPs(s.MLPs)
	switch {
	case s.Clear:
		return fmt.Sprintf("%s are apart already, on %s.", pair, run)
	case s.More == nil:
		return fmt.Sprintf("%s show no difference that can be measured on %s, so no number of MLPs is likely to separate them.", pair, run)
	}
	return fmt.Sprintf("%s would need about %s more than the %d that they have run, if their difference is as large as it seems.", pair, report.MLPs(*s.More), s.MLPs)
}

// Separations compares each of some entries of a final with the next of them. With none named, it gives the leaders that are not clearly apart.
func Separations(ctx context.Context, s *store.Store, name string, submissions []string) ([]Separation, error) {
	final, err := loadFinal(ctx, s.Queries, name, submissions)
	if err != nil {
		return nil, err
	}
	board := final.Board()
	if len(submissions) == 0 {
		board = board[:min(len(board), comparedLeaders)]
	} else {
		board = slices.DeleteFunc(board, func(e ranking.Entry) bool { return !slices.Contains(submissions, e.Submission) })
	}
	scores := make([]ranking.ByMLP, len(board))
	for i, e := range board {
		results, err := s.Scores(ctx, e.Grading)
		if err != nil {
			return nil, err
		}
		scores[i] = ranking.ScoresOf(results)
	}
	all := []Separation{}
	for i := 1; i < len(board); i++ {
		pair := Separation{A: board[i-1].Submission, B: board[i].Submission}
		a, b := scores[i-1].Ranked(final.Round.Extensions, pair.A, pair.B), scores[i].Ranked(final.Round.Extensions, pair.A, pair.B)
		pair.MLPs, pair.Clear = len(a), ranking.Pair(a, b).Clear()
		if needed, known := ranking.MLPsToSeparate(a, b); known && !pair.Clear {
			pair.More = new(max(1, needed-len(a)))
		}
		if !pair.Clear || len(submissions) > 0 {
			all = append(all, pair)
		}
	}
	return all, nil
}
