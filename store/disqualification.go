package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/refuse"
)

// Disqualify marks a submission, with the Act's reason, and cancels its gradings in every round, graded ones too.
// Only a re-score that names it brings it back. Disqualifying it again replaces the reason.
func (s *Store) Disqualify(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "disqualify %q", submission)
	return s.change(ctx, func(tx pgx.Tx) error { return disqualify(ctx, tx, act, submission) })
}

func disqualify(ctx context.Context, tx pgx.Tx, act Act, submission string) error {
	if n, err := disqualifyWhere(ctx, tx, contest.Disqualification{Why: act.Why}, `id = $2`, submission); err != nil || n == 0 {
		return cmp.Or(err, refuse.NoSubmission(submission))
	}
	return act.record(ctx, tx, "disqualify", submission)
}

// disqualifyWhere takes a condition on submissions, with one parameter, $2.
func disqualifyWhere(ctx context.Context, tx pgx.Tx, mark contest.Disqualification, where string, arg any) (int, error) {
	ids, err := values[string](ctx, tx, `UPDATE submissions SET disqualification = $1::jsonb || jsonb_build_object('at', clock_timestamp()) WHERE `+where+` RETURNING id`, mark, arg)
	if err != nil {
		return 0, err
	}
	return len(ids), takeOff(ctx, tx, ids)
}

// takeOff cancels all gradings of some submissions, graded ones too, and tells the pipeline.
func takeOff(ctx context.Context, tx pgx.Tx, submissions []string) error {
	rounds, err := values[string](ctx, tx, `WITH withdrawn AS (`+unscore+`RETURNING round) SELECT DISTINCT round FROM withdrawn`, submissions)
	if err != nil {
		return err
	}
	if err := announce(ctx, tx, `g.submission = ANY ($1) AND g.ended_at IS NOT NULL`, submissions); err != nil {
		return err
	}
	if _, err := cancelGradings(ctx, tx, `submission = ANY ($1)`, submissions); err != nil {
		return err
	}
	for _, round := range rounds {
		if err := rebuildStandings(ctx, tx, round); err != nil {
			return err
		}
	}
	return nil
}

// Restore is Reinstate, and also gives the submission back the scores that it had. What was unfinished is graded anew.
func (s *Store) Restore(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "restore %q", submission)
	return s.change(ctx, func(tx pgx.Tx) error {
		if err := reinstate(ctx, tx, act, submission); err != nil {
			return err
		}
		return putBack(ctx, tx, []string{submission})
	})
}

// putBack undoes takeOff. A grading that was graded still has its tallies.
func putBack(ctx context.Context, tx pgx.Tx, submissions []string) error {
	gradings, err := findGradings(ctx, tx, `s.id = ANY ($1) AND s.withdrawal IS NULL AND g.state IN (`+gradingCancelled+`, `+gradingFailed+`)`, submissions)
	if err != nil {
		return err
	}
	rounds := map[string][]int64{} // with the gradings that never finished
	for _, g := range gradings {
		unfinished := rounds[g.Round.Name]
		if g.Public.Done+g.Sealed.Done > 0 {
			err = saveScores(ctx, tx, g.ID, g.Public, g.Sealed)
		} else if g.Current && g.State == contest.Cancelled {
			unfinished = append(unfinished, g.ID)
		}
		if rounds[g.Round.Name] = unfinished; err != nil {
			return err
		}
	}
	for round, unfinished := range rounds {
		if err := errors.Join(addSuccessors(ctx, tx, round, unfinished...), rebuildStandings(ctx, tx, round)); err != nil {
			return err
		}
	}
	return announce(ctx, tx, `g.submission = ANY ($1)`, submissions)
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
	banned, err := value[*string](ctx, tx, `UPDATE submissions s SET disqualification = NULL WHERE id = $1 AND disqualification IS NOT NULL
		RETURNING (SELECT participant FROM bans WHERE participant = s.participant)`, submission)
	if err != nil {
		return found(err, refuse.NotDisqualified(submission))
	}
	if banned != nil {
		return refuse.StillBanned(*banned)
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
