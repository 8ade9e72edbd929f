// Package loop repeats the daemon's jobs through outages. A job is a Step that reads its state from PostgreSQL
// and can be repeated without harm, so any host may stop at any point.
package loop

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"graderd/internal/contest"
	"graderd/store"
)

const (
	// CallTimeout bounds one exchange with PostgreSQL, which may wait for another host's lock.
	CallTimeout = time.Minute
	// Poll is how often the loops look for what no change announces, such as the end of a pause.
	Poll = time.Second
	// Farewell is how long a stopping host tries to commit or hand back its work.
	Farewell = 5 * time.Second
)

// A Step is one go at a job.
type Step func(context.Context) error

// Insist tries a step until it succeeds, ctx ends, or it fails in a way that no retry can mend.
func Insist(ctx context.Context, log *zap.Logger, what string, step Step) error {
	var logged string
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := step(ctx)
		if contest.IsRefusal(err) || errors.Is(err, store.ErrStale) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(NewBackOff()), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		if err.Error() != logged { // an outage gets one line
			logged = err.Error()
			log.Warn("could not "+what+"; trying again", zap.Error(err))
		}
	}))
	return err
}

// Repeat runs a step again and again until ctx ends.
func Repeat(ctx context.Context, log *zap.Logger, what string, step Step) {
	for ctx.Err() == nil {
		if err := Insist(ctx, log, what, step); err != nil && ctx.Err() == nil {
			log.Error("could not "+what, zap.Error(err))
			Pause(ctx, Poll)
		}
	}
}

// Every makes a step wait after it has succeeded.
func Every(period time.Duration, step Step) Step {
	return func(ctx context.Context) error {
		err := step(ctx)
		if err == nil {
			Pause(ctx, period)
		}
		return err
	}
}

// OnChange makes a step wait, after it has succeeded, until the database changes or for one poll.
// In a steady stream of changes, it runs ten times a second.
func OnChange(s *store.Store, step Step) Step {
	pace := rate.NewLimiter(10, 20)
	return func(ctx context.Context) error {
		if err := pace.Wait(ctx); err != nil {
			return err
		}
		ran := false
		return s.Watch(ctx, Poll, func() (done bool, err error) {
			if ran {
				return true, nil
			}
			ran = true
			ctx, cancel := context.WithTimeout(ctx, CallTimeout)
			defer cancel()
			return false, step(ctx)
		})
	}
}

// Pause waits, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

// Outlast returns a context that ends a farewell later than ctx does.
func Outlast(ctx context.Context) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Pause(longer, Farewell)
		cancel()
	})
	return longer, func() { stop(); cancel() }
}

// NewBackOff gives the pauses between the tries of a Step.
func NewBackOff() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 100*time.Millisecond, 5*time.Second
	return pauses
}

// MayPass reports whether a request that got an HTTP status may get another one later.
func MayPass(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}
