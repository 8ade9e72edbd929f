package dataset

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"graderd/internal/contest"
)

const (
	maxTries = 5
	// maxWaitSeconds is the length of the windows in which the hub counts requests.
	maxWaitSeconds = 300
)

// retry repeats try after faults of the network, but not after a refusal.
func (h *hub) retry(ctx context.Context, try func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 200*time.Millisecond, 2.5
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := try()
		if contest.IsRefusal(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0), backoff.WithNotify(h.showWait))
	return err
}

// showWait explains a pause that may take minutes, once for all the requests that it holds up.
func (h *hub) showWait(err error, wait time.Duration) {
	h.waiting.Lock()
	defer h.waiting.Unlock()
	if _, asked := errors.AsType[*backoff.RetryAfterError](err); asked && wait > 0 && h.progress != nil && time.Now().After(h.waitsUntil) {
		h.waitsUntil = time.Now().Add(wait)
		_, _ = fmt.Fprintf(h.progress, "waiting %v, as the hub asks\n", wait)
	}
}

// spentQuota matches a RateLimit header such as "api";r=0;t=55: no request remains for the next 55 seconds.
var spentQuota = regexp.MustCompile(`"\s*;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)`)

// askedWait is the pause that a failed request's answer asks for, if it asks for one.
func askedWait(status int, header http.Header) (seconds int, asked bool) {
	text, rounding := strings.TrimSpace(header.Get("Retry-After")), 0
	if match := spentQuota.FindStringSubmatch(strings.Join(header.Values("RateLimit"), ",")); match != nil && status == http.StatusTooManyRequests {
		text, rounding = match[1], 1 // the window may end a fraction of a second later
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, false
	}
	return int(min(n, maxWaitSeconds)) + rounding, true
}
