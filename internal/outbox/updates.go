package outbox

import (
	"context"
	"errors"
	"time"

	"graderd/internal/contest"
	"graderd/store"
)

// ErrRefusedForNow is wrapped by a failure to send an update that may pass, or may not.
var ErrRefusedForNow = errors.New("refused")

// MaxRefusals is the number of ErrRefusedForNow that parks an update.
const MaxRefusals = 5

// SendUpdate passes the next event that is due to AIcrowd to send, and says whether there was one.
// An event that is over an hour old and has a later one behind it is dropped unsent.
func SendUpdate(ctx context.Context, s *store.Store, send func(contest.Event) error) (bool, error) {
	return s.TakeUpdate(ctx, func(u store.Update) *store.Delay {
		if u.Overtaken && u.Age > time.Hour {
			return nil
		}
		if err := send(u.Event); err != nil {
			return delayAfter(u, err)
		}
		return nil
	})
}

// delayAfter doubles the pause with each try. It parks an update that is refused for good, or too often for now.
func delayAfter(u store.Update, failed error) *store.Delay {
	refusals := u.Refusals
	switch {
	case errors.Is(failed, ErrRefusedForNow):
		refusals++
	case contest.IsRefusal(failed):
		refusals += MaxRefusals
	}
	return &store.Delay{Cause: failed.Error(), Refusals: refusals, Pause: time.Second << min(u.Tries, 9), Parked: refusals >= MaxRefusals}
}
