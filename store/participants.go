package store

import (
	"context"

	"graderd/internal/contest"
)

// A Name is one that somebody has or had.
type Name struct{ Name, Current string }

// Names lists those of everyone who has had a token or made a submission.
func (s *Store) Names(ctx context.Context) ([]Name, error) {
	return list[Name](ctx, s, "Names", nil)
}

// SubmissionsOf lists all of a participant's, trials too.
func (t Tx) SubmissionsOf(ctx context.Context, participant string) ([]contest.Submission, error) {
	return values[contest.Submission](ctx, t, "SubmissionsOf", args{"participant": participant})
}

// Owners finds the participant of each of some submissions, by its id. It leaves out an id that none has.
func (q Queries) Owners(ctx context.Context, submissions []string) (map[string]string, error) {
	return value[map[string]string](ctx, q, "Owners", args{"submissions": submissions})
}

// AddBan replaces the reason of one that is there.
func (t Tx) AddBan(ctx context.Context, participant, why string) error {
	return exec(ctx, t, "AddBan", args{"participant": participant, "why": why})
}

// RemoveBan reports whether there was one.
func (t Tx) RemoveBan(ctx context.Context, participant string) (bool, error) {
	removed, err := affected(ctx, t, "RemoveBan", args{"participant": participant})
	return removed > 0, err
}

// BanOf is nil for a participant who is not banned.
func (q Queries) BanOf(ctx context.Context, participant string) (*contest.Ban, error) {
	ban, err := one[contest.Ban](ctx, q, "BanOf", args{"participant": participant})
	if err != nil {
		return nil, ifNone(err, nil)
	}
	return &ban, nil
}

// Bans lists who is banned, latest first.
func (s *Store) Bans(ctx context.Context) ([]contest.Ban, error) {
	return list[contest.Ban](ctx, s, "Bans", nil)
}
