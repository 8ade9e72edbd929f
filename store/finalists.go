package store

import (
	"context"
	"time"

	"graderd/internal/contest"
)

// A Finalist is a submission in line for one of its participant's places: in a final, or among a round's nominees.
type Finalist struct {
	Source, Submission, Participant string
	SubmittedAt                     time.Time
	Places                          int      // 0 is any number
	Precedence                      *float64 // the lowest comes first; nil until it has a score in the Source
	Barred                          bool
	// FixedAt is when the participant's nominees become final. It is nil where their places are filled.
	FixedAt, DisqualifiedSince *time.Time
}

// Finalists lists those that were stored when a final was unsealed: one participant's, or with an empty name everyone's.
func (q Queries) Finalists(ctx context.Context, final, participant string) ([]Finalist, error) {
	return list[Finalist](ctx, q, "Finalists", args{"final": final, "participant": participant})
}

// SetFinalists replaces what Finalists lists.
func (t Tx) SetFinalists(ctx context.Context, final, participant string, finalists []Finalist) error {
	var b batch
	b.add("DeleteFinalists", args{"final": final, "participant": participant})
	for _, f := range finalists {
		b.add("AddFinalist", args{"final": final, "source": f.Source, "submission": f.Submission, "places": f.Places, "precedence": f.Precedence, "fixed_at": f.FixedAt})
	}
	return t.send(ctx, "SetFinalists", &b)
}

// FinalsOf lists the finals into which a re-score of a round was ever applied.
func (t Tx) FinalsOf(ctx context.Context, source string) ([]contest.Round, error) {
	return values[contest.Round](ctx, t, "FinalsOf", args{"source": source})
}
