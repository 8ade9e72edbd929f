package standing

import (
	"slices"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/store"
)

// A Field is all that a round's leaderboard follows from: one participant's part of that, or everyone's.
type Field struct {
	Round     contest.Round
	Entries   []store.Candidate // the grading that counts of each submission
	Finalists Shortlist         // of a final
}

func score(round contest.Round, e store.Candidate) *float64 {
	if round.RanksAll() {
		return e.FullScore
	}
	return e.PublicScore
}

// Board is each participant's best entry of those that count, best first.
func (f Field) Board() []ranking.Entry {
	counts := f.counts()
	var entries []ranking.Entry
	for _, e := range f.Entries {
		if e.State == contest.Graded && !e.Barred() && counts(e.Submission) {
			entries = append(entries, ranking.Entry{
				Submission: e.Submission, Participant: e.Participant, Grading: e.Grading, Score: *score(f.Round, e), SubmittedAt: e.SubmittedAt, TieScores: e.TieScores,
			})
		}
	}
	return ranking.Place(entries, f.Round.Extensions, f.Round.Ties)
}

// Unsealed is the Field as it will be once its round is.
func (f Field) Unsealed() Field {
	f.Round.Unsealed = true
	return f
}

func (f Field) counts() func(submission string) bool {
	var ids map[string]bool
	switch {
	case f.Round.Final:
		// A finalist takes a place only once it runs in the final. So nothing but an act on the final, or on an entry of it, changes the board.
		ids = f.Finalists.First(f.runs()).IDs()
	case f.Round.Places() > 0:
		ids = nominated(f)
	default:
		return func(string) bool { return true }
	}
	return func(submission string) bool { return ids[submission] }
}

// runs reports whether a submission has a result in the round, or will have one.
func (f Field) runs() func(submission string) bool {
	ids := map[string]bool{}
	for _, e := range f.Entries {
		ids[e.Submission] = e.State != contest.Cancelled
	}
	return func(submission string) bool { return ids[submission] }
}

// Missing lists those that have a place in a final, but neither have a result there nor are getting one.
func (f Field) Missing() Shortlist {
	runs := f.runs()
	return slices.DeleteFunc(f.Finalists.Due(), func(due store.Finalist) bool { return runs(due.Submission) })
}
