package rounds

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/standing"
	"graderd/store"
)

// Tie makes neighbours on a final's leaderboard share a rank. With undo, it ends every such decision that has any of them.
func Tie(ctx context.Context, s *store.Store, act store.Act, name string, submissions []string, undo bool) error {
	submissions = slices.Compact(slices.Sorted(slices.Values(submissions)))
	return s.Change(ctx, fmt.Sprintf("share a rank in round %.100q", name), func(tx store.Tx) error {
		onBoard := submissions
		if undo {
			onBoard = nil
		}
		final, err := loadFinal(ctx, tx.Queries, name, onBoard)
		if err != nil {
			return err
		}
		round := final.Round
		if round.Ties, err = decide(final, submissions, undo); err != nil || reflect.DeepEqual(round.Ties, final.Round.Ties) {
			return err
		}
		if err := tx.UpdateRound(ctx, round); err != nil {
			return err
		}
		action := "round tie"
		if undo {
			action += " undo"
		}
		return tx.Audit(ctx, act, action, name+": "+strings.Join(submissions, ", "))
	})
}

// decide gives a final's ties after a decision. One that has an entry in common with the new one joins it.
func decide(final standing.Field, submissions []string, undo bool) (ties [][]string, err error) {
	joined := submissions
	for _, tie := range final.Round.Ties {
		if slices.ContainsFunc(tie, func(id string) bool { return slices.Contains(submissions, id) }) {
			joined = slices.Concat(joined, tie)
		} else {
			ties = append(ties, tie)
		}
	}
	joined = slices.Compact(slices.Sorted(slices.Values(joined)))
	switch between := between(final.Board(), joined); {
	case undo && len(ties) == len(final.Round.Ties):
		return nil, contest.RefuseAs(contest.ErrNotFound, "none of those shares a rank by decision in final %q", final.Round.Name)
	case undo:
		return ties, nil
	case len(joined) < 2:
		return nil, contest.Refuse("name at least two submissions, with commas between")
	case len(between) > 0:
		return nil, contest.RefuseAs(contest.ErrConflict, "only neighbours can share a rank, and between those there is %s; name that too", some(between))
	}
	ties = append(ties, joined)
	slices.SortFunc(ties, slices.Compare)
	return ties, nil
}

// between lists the other entries that stand between those of a tie.
func between(board []ranking.Entry, tie []string) (others []string) {
	var since []string
	seen := false
	for _, e := range board {
		switch {
		case slices.Contains(tie, e.Submission):
			others, since, seen = append(others, since...), nil, true
		case seen:
			since = append(since, e.Submission)
		}
	}
	return others
}

// brokenTies lists the decisions that no longer fit the leaderboard.
func brokenTies(f standing.Field) (problems []Problem) {
	for _, tie := range f.Round.Ties {
		var change string
		if others := between(f.Board(), tie); len(others) > 0 {
			change = some(others) + " now stands between them"
		} else if others := standIns(f, tie); len(others) > 0 {
			change = "a team of theirs is now ranked by " + some(others)
		} else {
			continue
		}
		problems = append(problems, Problem{
			BrokenTie, f.Round.Name, fmt.Sprintf("%s were to share a rank, but %s; undo that, and decide again", some(tie), change),
			fmt.Sprintf("graderd round tie %s --ids %s --undo", f.Round.Name, strings.Join(tie, ",")), []Step{Publishing},
		})
	}
	return problems
}

// standIns lists the entries that are ranked in place of some that a decision names, being of the same teams.
func standIns(f standing.Field, named []string) (others []string) {
	teams := map[string]bool{}
	for _, e := range f.Entries {
		teams[e.Participant] = teams[e.Participant] || slices.Contains(named, e.Submission)
	}
	for _, e := range f.Board() {
		if teams[e.Participant] && !slices.Contains(named, e.Submission) {
			others = append(others, e.Submission)
		}
	}
	return others
}

// lapsedTieBreaks tells of each ranked entry that has run no tie-break, though another of its team has.
func lapsedTieBreaks(f standing.Field) (notes []string) {
	var ran []string
	for _, e := range f.Round.Extensions {
		ran = append(ran, e.Submissions...)
	}
	for _, id := range standIns(f, ran) {
		notes = append(notes, fmt.Sprintf("submission %s is ranked in place of one that ran a tie-break, and has run none. See whether it needs one: `graderd round separation %s`", id, f.Round.Name))
	}
	return notes
}
