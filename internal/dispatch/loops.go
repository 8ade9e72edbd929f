package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/store"
)

// insist tries a step until it succeeds, ctx ends, or it fails in a way that no retry can mend.
func (d *Daemon) insist(ctx context.Context, what string, step func(context.Context) error) error {
	var logged string
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := step(ctx)
		if contest.IsRefusal(err) || errors.Is(err, store.ErrStale) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(newBackOff()), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		if err.Error() != logged { // an outage gets one line
			logged = err.Error()
			d.Log.Warn("could not "+what+"; trying again", zap.Error(err))
		}
	}))
	return err
}

// repeat runs a step again and again until ctx ends.
func (d *Daemon) repeat(ctx context.Context, what string, step func(context.Context) error) {
	for ctx.Err() == nil {
		if err := d.insist(ctx, what, step); err != nil && ctx.Err() == nil {
			d.Log.Error("could not "+what, zap.Error(err))
			pause(ctx, poll)
		}
	}
}

// every makes a step wait after it has succeeded.
func every(period time.Duration, step func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := step(ctx)
		if err == nil {
			pause(ctx, period)
		}
		return err
	}
}

// onChange makes a step wait, after it has succeeded, until the database changes or for one poll.
func (d *Daemon) onChange(step func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		ran := false
		return d.Store.Watch(ctx, poll, func() (done bool, err error) {
			if ran {
				return true, nil
			}
			ran = true
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			return false, step(ctx)
		})
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
