package store

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/refuse"
)

func findOwn(ctx context.Context, q querier, submission string) (contest.Grading, error) {
	own, err := findGradings(ctx, q, `s.id = $1 AND `+ownGrading, submission)
	if err != nil || len(own) == 0 {
		return contest.Grading{}, cmp.Or(err, refuse.NoSubmission(submission))
	}
	return own[0], nil
}

// Withdraw takes a submission off every leaderboard for good, and stops its workers. Doing it twice does no more.
func (s *Store) Withdraw(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "withdraw %.100q", submission)
	return s.change(ctx, func(tx pgx.Tx) error {
		g, err := findOwn(ctx, tx, submission)
		if err != nil || g.Submission.Withdrawal != nil {
			return err
		}
		started, err := value[bool](ctx, tx, `SELECT EXISTS (SELECT FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.submission = $1 AND h.attempt > 0)`, submission)
		if err != nil {
			return err
		}
		withdrawal, err := admission.Withdraw(g, started, time.Now())
		if err != nil {
			return err
		}
		if err := exec(ctx, tx, `UPDATE submissions SET withdrawal = $2, nominated = false WHERE id = $1`, submission, withdrawal); err != nil {
			return err
		}
		if err := takeOff(ctx, tx, []string{submission}); err != nil {
			return err
		}
		return act.record(ctx, tx, "withdraw", submission)
	})
}
