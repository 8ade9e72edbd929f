package store

import (
	"context"
	"fmt"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
)

// Admit reports whether a submission is new, or refuses it as Accept would. It changes nothing.
// A quota of 0 is none.
func (s *Store) Admit(ctx context.Context, sub contest.Submission, quota int) (isNew bool, err error) {
	defer doing(&err, "look submission %.100q up", sub.ID)
	return admit(ctx, s.pool, sub, quota)
}

// countToday counts what participant $1 has used on the day of $3: of the quota of trials, or of that of round $2. Rounds with no quota of
// their own share one. What a fault of ours holds up, or an admin has cancelled, uses none.
func countToday(trials bool) string {
	const free = `coalesce(NOT (s.withdrawal->'used_quota')::bool, g.failure->>'reason' = '` + string(contest.InvalidSubmission) + `', false)`
	pool := `NOT s.trial AND (r.name = $2 OR r.daily_quota IS NULL AND (SELECT daily_quota FROM rounds WHERE name = $2) IS NULL)`
	if trials {
		pool = `s.trial`
	}
	return `SELECT count(*) - least(` + fmt.Sprint(admission.MaxFree) + `, count(*) FILTER (WHERE ` + free + `)) FROM` + gradingTables + `
		WHERE s.participant = $1 AND ` + ownGrading + ` AND NOT s.imported AND ` + pool + `
		AND (g.state NOT IN (` + gradingParked + `, ` + gradingCancelled + `) OR s.withdrawal IS NOT NULL)
		AND s.submitted_at >= date_trunc('day', $3::timestamptz, 'UTC') AND s.submitted_at < date_trunc('day', $3::timestamptz, 'UTC') + interval '24 hours'`
}

// Used counts a participant's submissions and trials that use a round's quotas, on the UTC day of a time.
func (s *Store) Used(ctx context.Context, participant, round string, at time.Time) (submissions, trials int, err error) {
	defer doing(&err, "count what %q has sent today", participant)
	used, err := one[struct{ Submissions, Trials int }](ctx, s.pool, `SELECT (`+countToday(false)+`), (`+countToday(true)+`)`, participant, round, at)
	return used.Submissions, used.Trials, err
}

// admit is final only under the lock of the transaction that accepts.
func admit(ctx context.Context, q querier, sub contest.Submission, quota int) (isNew bool, err error) {
	if sub.Imported {
		if err := requireUpgrade(ctx, q); err != nil {
			return false, err
		}
	}
	facts, err := one[admission.Facts](ctx, q, `SELECT
		(SELECT to_jsonb(s) FROM submissions s WHERE id = $4),
		(SELECT `+roundJSON+` FROM rounds r WHERE name = $2),
		EXISTS (SELECT FROM rounds other JOIN mlps shown ON shown.round = other.name JOIN mlps hidden USING (weights)
			WHERE other.unsealed_at > $3 AND shown.sealed AND hidden.round = $2 AND hidden.sealed),
		CASE WHEN $5 OR (SELECT daily_quota FROM rounds WHERE name = $2) > 0 THEN (`+countToday(sub.Trial)+`) ELSE 0 END,
		(`+countOversized+`), EXISTS (SELECT FROM bans WHERE participant = $1)`, sub.Participant, sub.Round, sub.SubmittedAt, sub.ID, quota > 0)
	if err != nil {
		return false, err
	}
	return admission.Decide(sub, quota, facts)
}
