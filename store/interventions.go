package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"graderd/internal/refuse"
)

// Cancel ends a submission's unfinished gradings, in re-scores too, and gives up on its parked updates to AIcrowd.
func (s *Store) Cancel(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "cancel %q", submission)
	return s.change(ctx, func(tx pgx.Tx) error {
		updates, err := affected(ctx, tx, dropUpdates+`AND EXISTS (SELECT FROM events WHERE submission = $1 AND aicrowd_due = 'infinity')`, submission)
		if err != nil {
			return err
		}
		if err := cancelSubmission(ctx, tx, submission); err != nil && (updates == 0 || !errors.Is(err, refuse.ErrNotFound)) {
			return err
		}
		return act.record(ctx, tx, "cancel", submission)
	})
}

// CancelGradings is Cancel for the gradings alone.
func (s *Store) CancelGradings(ctx context.Context, act Act, submission string) (err error) {
	defer doing(&err, "cancel the gradings of %q", submission)
	return s.change(ctx, func(tx pgx.Tx) error {
		if err := cancelSubmission(ctx, tx, submission); err != nil {
			return err
		}
		return act.record(ctx, tx, "cancel gradings", submission)
	})
}

func cancelSubmission(ctx context.Context, tx pgx.Tx, submission string) error {
	// A re-score must not bring back a submission whose live grading is withdrawn.
	err := exec(ctx, tx, unscore+`AND source IN (SELECT id FROM gradings WHERE submission = ANY ($1) AND ended_at IS NULL)
		AND rescore IN (SELECT id FROM rescores WHERE state = `+rescoreOpen+`)`, []string{submission})
	if err != nil {
		return err
	}
	n, err := cancelGradings(ctx, tx, `submission = $1`, submission)
	if err == nil && n == 0 {
		return refuse.NothingUnfinished(submission)
	}
	return err
}

// CancelInRescore leaves a submission's unfinished grading out of one re-score, and changes nothing else.
func (s *Store) CancelInRescore(ctx context.Context, act Act, submission string, rescore int64) (err error) {
	defer doing(&err, "cancel %q in re-score %d", submission, rescore)
	return s.change(ctx, func(tx pgx.Tx) error {
		n, err := cancelGradings(ctx, tx, `submission = $1 AND rescore = $2`, submission, rescore)
		if err != nil {
			return err
		}
		if n == 0 {
			return refuse.NothingUnfinishedIn(submission, rescore)
		}
		return act.record(ctx, tx, "cancel", fmt.Sprintf("%s in re-score %d", submission, rescore))
	})
}

// unscore takes the scores off some submissions' gradings. Their results stay.
const unscore = `UPDATE gradings SET state = ` + gradingCancelled + `, public_score = NULL, full_score = NULL WHERE submission = ANY ($1) AND state = ` + gradingGraded + ` `

// Retry resumes a submission's parked shards and parked updates to AIcrowd, or all if submission is empty.
// It returns how many it resumed.
func (s *Store) Retry(ctx context.Context, act Act, submission string) (resumed int, err error) {
	defer doing(&err, "resume what is parked")
	err = s.change(ctx, func(tx pgx.Tx) error {
		gradings, err := values[int64](ctx, tx, `UPDATE shards h SET state = `+shardWaiting+`, faults = 0, not_before = now() FROM gradings g
			WHERE h.state = `+shardParked+` AND g.id = h.grading AND $1 IN ('', g.submission) RETURNING g.id`, submission)
		if err != nil {
			return err
		}
		// An update that a later one has overtaken is dropped, as AIcrowd may never take it.
		updates, err := affected(ctx, tx, `UPDATE events e SET aicrowd_tries = 0, aicrowd_refusals = 0, aicrowd_due = CASE WHEN NOT `+overtaken+` THEN now() END
			WHERE aicrowd_due = 'infinity' AND $1 IN ('', submission)`, submission)
		if err != nil {
			return err
		}
		if resumed = len(gradings) + updates; resumed == 0 {
			return refuse.NothingParked()
		}
		for _, grading := range gradings {
			if err := settle(ctx, tx, grading, false); err != nil {
				return err
			}
		}
		if submission == "" {
			submission = "all"
		}
		return act.record(ctx, tx, "retry", submission)
	})
	return resumed, err
}
