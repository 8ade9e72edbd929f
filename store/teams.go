package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// CurrentName is that of the participant who once had a name. Any other name is its own.
func (q Queries) CurrentName(ctx context.Context, name string) (string, error) {
	return value[string](ctx, q, "CurrentName", args{"name": name})
}

// Participants lists a page of them by name.
func (q Queries) Participants(ctx context.Context, page Page) ([]contest.Participant, error) {
	return list[contest.Participant](ctx, q, "Participants", args{"name": "", "offset": page.Offset, "limit": page.Limit})
}

// Participant finds one who has had a submission or a token. It refuses an earlier name, since an act on that would hit the whole team.
func (q Queries) Participant(ctx context.Context, name string) (contest.Participant, error) {
	p, err := one[contest.Participant](ctx, q, "Participants", args{"name": name, "offset": 0, "limit": 1})
	if !errors.Is(err, pgx.ErrNoRows) {
		return p, err
	}
	current, err := q.CurrentName(ctx, name)
	return p, cmp.Or(err, contest.NoParticipant(name, current))
}

// SetPrize says whether a participant is eligible for one.
func (t Tx) SetPrize(ctx context.Context, name string, eligible bool) error {
	return exec(ctx, t, "SetPrize", args{"name": name, "prize": eligible})
}

// Rename keeps the old name as an alias.
func (t Tx) Rename(ctx context.Context, old, name string) error {
	var b batch
	b.add("RenameParticipant", args{"old": old, "new": name})
	b.add("RenameInSelections", args{"old": old, "new": name})
	return t.send(ctx, "Rename", &b)
}

// Merge gives one participant's submissions, tokens and names to another. Their grants and their lines of the leaderboards go.
func (t Tx) Merge(ctx context.Context, from, into string) error {
	var b batch
	for _, query := range []string{"MoveParticipant", "ReplaceParticipant", "RenameInSelections"} {
		b.add(query, args{"old": from, "new": into})
	}
	return t.send(ctx, "Merge", &b)
}

// GrantOf is empty for a participant who has none in the round.
func (q Queries) GrantOf(ctx context.Context, round, participant string) (contest.Grant, error) {
	grant, err := one[contest.Grant](ctx, q, "GrantOf", args{"round": round, "participant": participant})
	grant.Round = round
	return grant, ifNone(err, nil)
}

// SetGrant replaces a participant's in its round.
func (t Tx) SetGrant(ctx context.Context, participant string, g contest.Grant) error {
	return exec(ctx, t, "SetGrant", args{"round": g.Round, "participant": participant, "submissions": g.Submissions, "until": g.Until})
}

// RoundFor is a round with a participant's own deadlines.
func (q Queries) RoundFor(ctx context.Context, round contest.Round, participant string) (contest.Round, error) {
	grant, err := q.GrantOf(ctx, round.Name, participant)
	return round.Until(grant.Until), err
}
