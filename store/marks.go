package store

import (
	"context"

	"graderd/internal/contest"
)

// The marks of a submission. Package standing says what follows from them.

// OwnGrading finds the grading that a submission's participant sees first.
func (q Queries) OwnGrading(ctx context.Context, submission string) (_ contest.Grading, err error) {
	defer doing(&err, "read submission %.100q", submission)
	g, err := value[contest.Grading](ctx, q.db, `SELECT `+gradingJSON+` FROM`+gradingTables+`WHERE s.id = $1 AND `+ownGrading, submission)
	return g, found(err, noSubmission, submission)
}

// Started reports whether any shard of a submission has ever been claimed.
func (t Tx) Started(ctx context.Context, submission string) (bool, error) {
	return value[bool](ctx, t.db, `SELECT EXISTS (SELECT FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.submission = $1 AND h.attempt > 0)`, submission)
}

// SetDisqualification dates the mark now. With nil it takes the mark off.
func (t Tx) SetDisqualification(ctx context.Context, submissions []string, mark *contest.Disqualification) error {
	return exec(ctx, t.db, `UPDATE submissions SET disqualification = $2::jsonb || jsonb_build_object('at', clock_timestamp()) WHERE id = ANY ($1)`, submissions, mark)
}

// SetWithdrawal also ends the submission's nomination. Its archive is spare if it has used no quota.
func (t Tx) SetWithdrawal(ctx context.Context, submission string, mark contest.Withdrawal) error {
	return exec(ctx, t.db, `UPDATE submissions SET withdrawal = $2, nominated = false, storage = CASE WHEN storage = 'kept' AND NOT $3 THEN 'spare' ELSE storage END
		WHERE id = $1`, submission, mark, mark.UsedQuota)
}

// SetLate marks submissions as sent after the deadline, or as sent in time.
func (t Tx) SetLate(ctx context.Context, submissions []string, late bool) error {
	return exec(ctx, t.db, `UPDATE submissions SET late = $2 WHERE id = ANY ($1)`, submissions, late)
}

// SetNominations makes some submissions a participant's only choices in a round.
func (t Tx) SetNominations(ctx context.Context, participant, round string, chosen []string) error {
	return exec(ctx, t.db, `UPDATE submissions SET nominated = NOT nominated WHERE participant = $1 AND round = $2 AND nominated <> (id = ANY ($3))`,
		participant, round, append([]string{}, chosen...))
}

// SetClearance replaces a submission's. With nil it has none.
func (t Tx) SetClearance(ctx context.Context, submission string, mark *contest.Clearance) error {
	return exec(ctx, t.db, `UPDATE submissions SET clearance = $2 WHERE id = $1`, submission, mark)
}
