package store

import (
	"context"

	"graderd/internal/contest"

	"github.com/jackc/pgx/v5"
)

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
			return contest.RefuseAs(contest.ErrNotFound, "nothing of that is parked; `graderd queue` lists what is")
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
