package store

import (
	"context"
	"slices"
	"time"

	"graderd/internal/contest"
)

// Rescores lists re-scores, latest first.
func (s *Store) Rescores(ctx context.Context, page Page) ([]contest.Rescore, error) {
	return list[contest.Rescore](ctx, s, "Rescores", args{"offset": page.Offset, "limit": page.Limit})
}

// Rescore finds a re-score.
func (q Queries) Rescore(ctx context.Context, id int64) (contest.Rescore, error) {
	rescore, err := one[contest.Rescore](ctx, q, "Rescore", args{"id": id})
	return rescore, ifNone(err, contest.NoRescore(id))
}

// RescoresInto lists a round's in the order in which they were applied, and then the others. They have no counts.
func (q Queries) RescoresInto(ctx context.Context, round string) ([]contest.Rescore, error) {
	return list[contest.Rescore](ctx, q, "RescoresInto", args{"round": round})
}

// OpenRescoresFrom lists those that take a round's submissions. They have no counts.
func (t Tx) OpenRescoresFrom(ctx context.Context, round string) ([]contest.Rescore, error) {
	return list[contest.Rescore](ctx, t, "OpenRescoresFrom", args{"round": round})
}

// NewRescoreID takes the next number.
func (t Tx) NewRescoreID(ctx context.Context) (int64, error) {
	return value[int64](ctx, t, "NewRescoreID", nil)
}

// AddRescore stores an open one.
func (t Tx) AddRescore(ctx context.Context, r contest.Rescore) error {
	return exec(ctx, t, "AddRescore", args{
		"id": r.ID, "from": r.From, "to": r.To, "selection": r.Selection, "reuse": r.Reuse, "form": r.Form, "why": r.Why,
		"from_amendment": r.FromAmendment, "to_amendment": r.ToAmendment,
	})
}

// AddToRescore gives a re-score a grading for each source. It does not wait for those that have joined.
func (t Tx) AddToRescore(ctx context.Context, r contest.Rescore, sources []int64, joined bool) error {
	type added struct {
		ID         int64
		Submission string
	}
	planned, err := list[added](ctx, t, "AddToRescore", args{
		"rescore": r.ID, "round": r.To, "amendment": r.ToAmendment, "reuse": r.Reuse, "sources": sources, "joined": joined,
	})
	if err != nil || len(planned) == 0 {
		return err
	}
	to, err := t.RoundVersion(ctx, r.To, r.ToAmendment)
	if err != nil {
		return err
	}
	// Neighbours share a statement, unless a tie-break gives one of them more MLPs.
	for len(planned) > 0 {
		suite := to.For(planned[0].Submission)
		n := NewShards{Spans: suite.Spans(), Cores: to.Cores, Class: contest.RescoreShard}
		for ; len(planned) > 0 && slices.Equal(to.For(planned[0].Submission).Sealed.Dropped, suite.Sealed.Dropped); planned = planned[1:] {
			n.Gradings = append(n.Gradings, planned[0].ID)
		}
		if err := t.AddShards(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// SetRescoreState also dates an applying or a revert.
func (t Tx) SetRescoreState(ctx context.Context, id int64, state contest.RescoreState) error {
	return exec(ctx, t, "SetRescoreState", args{"id": id, "state": state})
}

// SetEffect keeps what applying a re-score did.
func (t Tx) SetEffect(ctx context.Context, id int64, effect any) error {
	return exec(ctx, t, "SetEffect", args{"id": id, "effect": effect})
}

// Effect reads what SetEffect has kept, or nil.
func (q Queries) Effect(ctx context.Context, id int64) ([]byte, error) {
	return value[[]byte](ctx, q, "Effect", args{"id": id})
}

// A Lift is a disqualification that applying a re-score has lifted.
type Lift struct {
	Submission, Why string
	Since           *time.Time
}

// NoteLifts keeps the reasons for which some submissions are disqualified, with their gradings in a re-score.
func (t Tx) NoteLifts(ctx context.Context, rescore int64, submissions []string) error {
	return exec(ctx, t, "NoteLifts", args{"rescore": rescore, "submissions": submissions})
}

// Lifts lists those of a re-score, but for any submission that is disqualified again by itself.
func (t Tx) Lifts(ctx context.Context, rescore int64) ([]Lift, error) {
	return list[Lift](ctx, t, "Lifts", args{"rescore": rescore})
}
