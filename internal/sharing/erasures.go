package sharing

import (
	"context"
	"errors"
	"time"

	"graderd/internal/loop"
)

// Forgetter returns a step that removes erased submissions from this host's cache and from NATS: all at first, and then the new ones.
func (f Files) Forgetter() loop.Step {
	var since time.Time
	return func(ctx context.Context) error {
		began := time.Now()
		erased, err := f.Store.Erasures(ctx, since)
		var archives []string
		for _, e := range erased {
			if err = errors.Join(err, f.Queue.PurgeEvents(ctx, e.Submission)); e.Archive != "" {
				archives, err = append(archives, e.Archive), errors.Join(err, f.Evict(e.Archive))
			}
		}
		if len(archives) > 0 {
			err = errors.Join(err, f.Queue.Uploads().DeleteByContent(ctx, archives))
		}
		if err == nil {
			since = began.Add(-2 * loop.CallTimeout) // an erasure is dated before its commit, and by another clock
		}
		return err
	}
}
