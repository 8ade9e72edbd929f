package store

import (
	"context"

	"graderd/internal/admission"
	"graderd/internal/contest"
)

// Admit reports whether a submission is new, or refuses it as Accept would. It changes nothing.
// A quota of 0 is none.
func (s *Store) Admit(ctx context.Context, sub contest.Submission, quota int) (isNew bool, err error) {
	defer doing(&err, "look submission %.100q up", sub.ID)
	return admit(ctx, s.pool, sub, quota)
}

// admit is final only under the lock of the transaction that accepts.
func admit(ctx context.Context, q querier, sub contest.Submission, quota int) (isNew bool, err error) {
	// What a fault of ours holds up, or an admin has cancelled, uses no quota.
	facts, err := one[admission.Facts](ctx, q, `SELECT
		(SELECT to_jsonb(s) FROM submissions s WHERE id = $4),
		(SELECT `+roundJSON+` FROM rounds r WHERE name = $2),
		EXISTS (SELECT FROM rounds other JOIN mlps shown ON shown.round = other.name JOIN mlps hidden USING (weights)
			WHERE other.unsealed_at > $3 AND shown.sealed AND hidden.round = $2 AND hidden.sealed),
		(SELECT count(*) FROM submissions s JOIN gradings g ON g.submission = s.id AND g.current AND g.round = s.round
			WHERE $5 AND NOT s.imported AND s.participant = $1 AND g.state NOT IN (`+gradingParked+`, `+gradingCancelled+`)
			AND s.submitted_at >= date_trunc('day', $3::timestamptz, 'UTC')
			AND s.submitted_at < date_trunc('day', $3::timestamptz, 'UTC') + interval '24 hours'),
		(`+countOversized+`)`, sub.Participant, sub.Round, sub.SubmittedAt, sub.ID, quota > 0)
	if err != nil {
		return false, err
	}
	return admission.Decide(sub, quota, facts)
}
