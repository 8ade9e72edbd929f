package contest

import (
	"encoding/json"
	"slices"
)

// An Extension is sealed MLPs that an amendment has added to a final.
//
// One for all entries is part of the final's suite like any. One for some entries alone is a tie-break. Its MLPs count as dropped,
// but in the round that For gives those entries. It changes no score, and only puts those entries in order.
type Extension struct {
	First       int      `json:"first_mlp"`
	Count       int      `json:"mlps"`
	Submissions []string `json:"submissions,omitempty" doc:"absent if it is for all"`
	Source      string   `json:"source,omitempty" doc:"in the admin view: its dataset and ranges"`
}

// TieScores are an entry's means over the larger suite of each tie-break that it is in, by the tie-break's First.
type TieScores map[int]float64

// Has reports whether the MLP at a position is one of the extension's.
func (e Extension) Has(position int) bool { return position >= e.First && position < e.First+e.Count }

// TieBreaks lists those of some extensions that are for some entries alone.
func TieBreaks(extensions []Extension) []Extension {
	return slices.DeleteFunc(slices.Clone(extensions), func(e Extension) bool { return len(e.Submissions) == 0 })
}

// For is the round with all the MLPs that a submission runs.
func (r Round) For(submission string) Round {
	for _, e := range r.Extensions {
		if slices.Contains(e.Submissions, submission) {
			dropped := slices.DeleteFunc(slices.Clone(r.Sealed.Dropped), e.Has)
			r.Sealed.Count, r.Sealed.Dropped = r.Sealed.Count+len(r.Sealed.Dropped)-len(dropped), dropped
		}
	}
	return r
}

// WithTieBreaks is the round with all the MLPs that any entry runs.
func (r Round) WithTieBreaks() Round {
	for _, e := range TieBreaks(r.Extensions) {
		r = r.For(e.Submissions[0])
	}
	return r
}

// UnmarshalJSON gives a stored grading the round as it is For its submission.
func (g *Grading) UnmarshalJSON(data []byte) error {
	type stored Grading
	err := json.Unmarshal(data, (*stored)(g))
	g.Round = g.Round.For(g.Submission.ID)
	return err
}
