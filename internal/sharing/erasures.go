package sharing

import (
	"context"
	"slices"
	"time"

	"graderd/internal/intake"
	"graderd/internal/loop"
)

// sendingTime is how long the pipeline may take from putting an archive to publishing its message.
const sendingTime = 10 * time.Minute

// Forgetter returns a step that removes erased submissions from this host's cache and from NATS: all at first, and then the recent ones.
func (f Files) Forgetter() loop.Step {
	var since time.Time
	return func(ctx context.Context) error {
		began := time.Now()
		erased, err := f.Store.Erasures(ctx, since)
		if err != nil {
			return err
		}
		sentAt := map[string]time.Time{}
		for _, e := range erased {
			if err := f.Queue.PurgeEvents(ctx, e.Submission); err != nil {
				return err
			}
			if e.Archive != "" && e.SubmittedAt.After(sentAt[e.Archive]) {
				sentAt[e.Archive] = e.SubmittedAt
			}
		}
		if err := f.forgetArchives(ctx, sentAt); err != nil {
			return err
		}
		since = began.Add(-sendingTime - 2*loop.CallTimeout) // an erasure is dated before its commit, and by another clock
		return nil
	}
}

// forgetArchives takes the time at which each was last sent. It spares an upload that another participant's message needs, or may be about to.
func (f Files) forgetArchives(ctx context.Context, sentAt map[string]time.Time) error {
	if len(sentAt) == 0 {
		return nil
	}
	waiting, err := intake.ListWaiting(ctx, f.Queue)
	if err != nil {
		return err
	}
	for sum := range sentAt {
		if err := f.Evict(sum); err != nil {
			return err
		}
	}
	return f.Queue.Uploads().DeleteWhere(ctx, func(sum string, putAt time.Time) bool {
		sent, erased := sentAt[sum]
		needed := slices.ContainsFunc(waiting, func(w intake.Waiting) bool { return w.Archive == sum || w.Archive == "" })
		return erased && !needed && (!putAt.After(sent) || time.Since(putAt) > sendingTime)
	})
}
