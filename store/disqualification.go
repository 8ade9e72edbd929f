package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/refuse"
)

// Disqualify marks a submission, with the Act's reason, and cancels its gradings in every round, graded ones too.
// Only a re-score that names it brings it back. Disqualifying it again replaces the reason.
func (s *Store) Disqualify(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "disqualify %q", submission)
	return s.change(ctx, func(tx pgx.Tx) error { return disqualify(ctx, tx, act, submission) })
}

func disqualify(ctx context.Context, tx pgx.Tx, act Act, submission string) error {
	_, err := value[bool](ctx, tx, `UPDATE submissions SET disqualification = jsonb_build_object('why', $2::text, 'at', clock_timestamp())
		WHERE id = $1 RETURNING true`, submission, act.Why)
	if err != nil {
		return found(err, refuse.NoSubmission(submission))
	}
	rounds, err := values[string](ctx, tx, `WITH withdrawn AS (`+withdraw+`RETURNING round) SELECT DISTINCT round FROM withdrawn`, submission)
	if err != nil {
		return err
	}
	if err := announce(ctx, tx, `g.submission = $1 AND g.ended_at IS NOT NULL`, submission); err != nil {
		return err
	}
	if _, err := cancelGradings(ctx, tx, `submission = $1`, submission); err != nil {
		return err
	}
	for _, round := range rounds {
		if err := rebuildStandings(ctx, tx, round); err != nil {
			return err
		}
	}
	return act.record(ctx, tx, "disqualify", submission)
}

// Reinstate lifts a disqualification. The gradings stay cancelled, until a re-score names the submission.
func (s *Store) Reinstate(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "reinstate %q", submission)
	return s.change(ctx, func(tx pgx.Tx) error {
		if err := reinstate(ctx, tx, act, submission); err != nil {
			return err
		}
		return announce(ctx, tx, `g.submission = $1`, submission)
	})
}

func reinstate(ctx context.Context, tx pgx.Tx, act Act, submission string) error {
	_, err := value[bool](ctx, tx, `UPDATE submissions SET disqualification = NULL WHERE id = $1 AND disqualification IS NOT NULL RETURNING true`, submission)
	if err != nil {
		return found(err, refuse.NotDisqualified(submission))
	}
	return act.record(ctx, tx, "reinstate", submission)
}

// liftDisqualifications reinstates the submissions that a re-score named while they were disqualified.
func liftDisqualifications(ctx context.Context, tx pgx.Tx, act Act, r Rescore) error {
	named, err := values[string](ctx, tx, `UPDATE gradings g SET lifted = s.disqualification->>'why' FROM submissions s
		WHERE g.rescore = $1 AND g.state <> `+gradingCancelled+` AND s.id = g.submission AND (s.disqualification->>'at')::timestamptz < $2
		RETURNING s.id`, r.ID, r.CreatedAt)
	for _, submission := range named {
		if err := reinstate(ctx, tx, act, submission); err != nil {
			return err
		}
	}
	return err
}

// restoreDisqualifications undoes liftDisqualifications.
func restoreDisqualifications(ctx context.Context, tx pgx.Tx, act Act, r Rescore) error {
	lifted, err := list[struct{ Submission, Why string }](ctx, tx, `SELECT s.id, g.lifted FROM gradings g JOIN submissions s ON s.id = g.submission
		WHERE g.rescore = $1 AND g.lifted IS NOT NULL AND s.disqualification IS NULL`, r.ID)
	for _, l := range lifted {
		if err := disqualify(ctx, tx, Act{Who: act.Who, Why: l.Why}, l.Submission); err != nil {
			return err
		}
	}
	return err
}
