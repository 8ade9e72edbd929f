package shards

import (
	"cmp"
	"context"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/store"
)

// Retry resumes a submission's parked shards and parked updates to AIcrowd, or all if submission is empty.
// It returns how many it resumed.
func Retry(ctx context.Context, s *store.Store, act store.Act, submission string) (n int, err error) {
	err = s.Change(ctx, "resume what is parked", func(tx store.Tx) error {
		if n, err = tx.ResumeUpdates(ctx, submission); err != nil {
			return err
		}
		resumed, err := resume(ctx, tx, submission, "")
		if err != nil {
			return err
		}
		for _, r := range resumed {
			n += r.Shards
		}
		if n == 0 {
			return contest.RefuseAs(contest.ErrNotFound, "nothing of that is parked; `graderd queue` lists what is")
		}
		return tx.Audit(ctx, act.Changing("resumed %s", english.Plural(n, "parked shard or update", "parked shards or updates")), "retry", cmp.Or(submission, "all"))
	})
	return n, err
}

// Resume is Retry for the shards that were parked for one cause, now that it is mended.
func Resume(ctx context.Context, s *store.Store, act store.Act, cause string) error {
	return s.Change(ctx, "resume parked shards", func(tx store.Tx) error {
		resumed, err := resume(ctx, tx, "", cause)
		if err != nil {
			return err
		}
		for _, r := range resumed {
			if err := tx.Audit(ctx, act, "retry", r.Submission); err != nil {
				return err
			}
		}
		return nil
	})
}

func resume(ctx context.Context, tx store.Tx, submission, cause string) ([]store.Resumed, error) {
	resumed, err := tx.ResumeShards(ctx, submission, cause)
	if err != nil {
		return nil, err
	}
	for _, r := range resumed {
		if err := settle(ctx, tx, r.Grading, false); err != nil {
			return nil, err
		}
	}
	return resumed, nil
}
