package store

import (
	"context"

	"graderd/internal/contest"
)

// RequireParticipant refuses a name that has neither a submission nor a participant's token.
func (t Tx) RequireParticipant(ctx context.Context, name string) error {
	_, err := value[bool](ctx, t.db, `SELECT true FROM submissions WHERE participant = $1 UNION ALL SELECT true FROM tokens WHERE name = $1 AND role = $2 LIMIT 1`, name, contest.RoleParticipant)
	return found(err, "there is no participant %.100q; names differ by case", name)
}

// SubmissionsOf lists all of a participant's, trials too.
func (t Tx) SubmissionsOf(ctx context.Context, participant string) ([]contest.Submission, error) {
	return values[contest.Submission](ctx, t.db, `SELECT to_jsonb(s) FROM submissions s WHERE participant = $1`, participant)
}

// AddBan replaces the reason of one that is there.
func (t Tx) AddBan(ctx context.Context, participant, why string) error {
	return exec(ctx, t.db, `INSERT INTO bans VALUES ($1, $2) ON CONFLICT (participant) DO UPDATE SET why = $2`, participant, why)
}

// RemoveBan refuses to remove what is not there.
func (t Tx) RemoveBan(ctx context.Context, participant string) error {
	_, err := value[bool](ctx, t.db, `DELETE FROM bans WHERE participant = $1 RETURNING true`, participant)
	return found(err, "no participant %.100q is banned", participant)
}

// Banned reports whether a participant is.
func (t Tx) Banned(ctx context.Context, participant string) (bool, error) {
	return value[bool](ctx, t.db, `SELECT EXISTS (SELECT FROM bans WHERE participant = $1)`, participant)
}

// Bans lists who is banned, latest first.
func (s *Store) Bans(ctx context.Context) (_ []contest.Ban, err error) {
	defer doing(&err, "list the bans")
	return list[contest.Ban](ctx, s.pool, `SELECT participant, why, at FROM bans ORDER BY at DESC`)
}

// Owners finds the participant of each of some submissions, by its id. It leaves out an id that none has.
func (q Queries) Owners(ctx context.Context, ids []string) (_ map[string]string, err error) {
	defer doing(&err, "look submissions up")
	return value[map[string]string](ctx, q.db, `SELECT coalesce(jsonb_object_agg(id, participant), '{}') FROM submissions WHERE id = ANY ($1)`, ids)
}

// BanOf is nil for a participant who is not banned.
func (q Queries) BanOf(ctx context.Context, participant string) (_ *contest.Ban, err error) {
	defer doing(&err, "look for a ban")
	return value[*contest.Ban](ctx, q.db, `SELECT (SELECT to_jsonb(b) FROM bans b WHERE participant = $1)`, participant)
}
