package store

import (
	"context"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
)

// AdmissionFacts reads what bears on a submission, but for what its participant has sent today.
func (q Queries) AdmissionFacts(ctx context.Context, sub contest.Submission) (_ admission.Facts, err error) {
	defer doing(&err, "look submission %.100q up", sub.ID)
	return one[admission.Facts](ctx, q.db, `SELECT
		(SELECT to_jsonb(s) FROM submissions s WHERE id = $4),
		(SELECT `+roundJSON+` FROM rounds r WHERE name = $2),
		EXISTS (SELECT FROM rounds other JOIN mlps shown ON shown.round = other.name JOIN mlps hidden USING (weights)
			WHERE other.unsealed_at > $3 AND shown.sealed AND hidden.round = $2 AND hidden.sealed),
		(`+countOversized+`),
		EXISTS (SELECT FROM bans WHERE participant = $1),
		(SELECT at FROM erased_names WHERE sha256 = sha256(convert_to($1, 'UTF8'))),
		EXISTS (SELECT FROM tokens WHERE name = $1)`, sub.Participant, sub.Round, sub.SubmittedAt, sub.ID)
}

// SentOn counts a participant's submissions and trials on the UTC day of a time, by all that decides which quota they use.
func (q Queries) SentOn(ctx context.Context, participant string, day time.Time) (_ []admission.Sent, err error) {
	defer doing(&err, "count what %q has sent today", participant)
	return list[admission.Sent](ctx, q.db, `SELECT r.name, CASE WHEN s.trial THEN r.daily_trials ELSE r.daily_quota END IS NOT NULL, s.trial,
		g.state, coalesce(g.failure->>'reason', ''), (s.withdrawal->'used_quota')::bool, count(*) FROM`+gradingTables+`
		WHERE s.participant = $1 AND `+ownGrading+` AND NOT s.imported AND s.submitted_at >= $2 AND s.submitted_at < $2::timestamptz + interval '24 hours'
		GROUP BY 1, 2, 3, 4, 5, 6`, participant, day.UTC().Truncate(24*time.Hour))
}

// An Arrival is a submission that was sent, but has been neither accepted nor refused.
type Arrival struct {
	Round  string
	SentAt time.Time
}

// BeginUpload says that a submission is on its way over HTTP. That holds for a term, or until EndUpload.
func (s *Store) BeginUpload(ctx context.Context, a Arrival, term time.Duration) (id int64, err error) {
	defer doing(&err, "note an upload")
	return value[int64](ctx, s.pool, `WITH lapsed AS (DELETE FROM uploads WHERE expires_at < now() - interval '1 day')
		INSERT INTO uploads (round, began_at, expires_at) VALUES ($1, $2, now() + $3::interval) RETURNING id`, a.Round, a.SentAt, term)
}

// RenewUpload starts an upload's term anew.
func (s *Store) RenewUpload(ctx context.Context, id int64, term time.Duration) (err error) {
	defer doing(&err, "renew upload %d", id)
	return exec(ctx, s.pool, `UPDATE uploads SET expires_at = now() + $2::interval WHERE id = $1`, id, term)
}

// EndUpload is for one that was accepted, was refused, or broke off.
func (s *Store) EndUpload(ctx context.Context, id int64) (err error) {
	defer doing(&err, "end upload %d", id)
	return exec(ctx, s.pool, `DELETE FROM uploads WHERE id = $1`, id)
}

// Uploads lists those that are under way.
func (q Queries) Uploads(ctx context.Context) (_ []Arrival, err error) {
	defer doing(&err, "list the uploads")
	return list[Arrival](ctx, q.db, `SELECT round, began_at FROM uploads WHERE expires_at > now()`)
}
