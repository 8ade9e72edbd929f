// Package ranking says what a grading's score is, and which of two comes first. It is pure, and every
// leaderboard, preview and CSV goes by it.
package ranking

import (
	"cmp"
	"slices"
	"time"

	"graderd/internal/contest"
)

// Tallies sums up results, which must be in the suite's order: another order could change a mean's last bit.
func Tallies(results []contest.Result) (public, sealed contest.Tally) {
	for _, r := range results {
		tally := &public
		if r.Sealed {
			tally = &sealed
		}
		tally.Add(r.Reason, r.Score, r.FinalMSE)
	}
	return public, sealed
}

// Mean is the score and the final layer's MSE over the MLPs of the tallies.
func Mean(tallies ...contest.Tally) (score, finalMSE float64) {
	var n float64
	for _, t := range tallies {
		n, score, finalMSE = n+float64(t.Done), score+t.Score, finalMSE+t.FinalMSE
	}
	return score / n, finalMSE / n
}

// Interval is Student's 95% interval of a mean score, cut off at zero, below which there are no scores. One MLP gives none.
func Interval(scores []float64) (low, high *float64) {
	mean, margin := meanAndMargin(scores)
	if margin == nil {
		return nil, nil
	}
	return new(max(0, mean-*margin)), new(mean + *margin)
}

// An Entry is a graded submission, with all that decides its place.
type Entry struct {
	Submission, Participant string
	Grading                 int64
	Score                   float64
	SubmittedAt             time.Time
	TieScores               contest.TieScores
	Rank                    int // set by Place
}

// Compare puts the lower score first, and of equal scores the earlier submission.
func Compare(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Score, b.Score), a.SubmittedAt.Compare(b.SubmittedAt),
		cmp.Compare(a.Participant, b.Participant), cmp.Compare(a.Submission, b.Submission))
}

// Best keeps each participant's best entry, in the order of their scores.
func Best(entries []Entry) []Entry {
	seen := map[string]bool{}
	return slices.DeleteFunc(sorted(entries), func(e Entry) bool {
		worse := seen[e.Participant]
		seen[e.Participant] = true
		return worse
	})
}

func sorted(entries []Entry) []Entry { return slices.SortedFunc(slices.Values(entries), Compare) }
