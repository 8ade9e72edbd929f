package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/httprate"

	"graderd/store"
)

// rateKey gives each token its own allowance, and each address one for requests without a valid token.
func (c *call) rateKey(secret string) string {
	if id := c.tokens.find(c.ctx, c.Store, secret); id != 0 {
		return fmt.Sprint("token ", id)
	}
	address, _, _ := net.SplitHostPort(c.r.RemoteAddr)
	if forwarded := strings.Join(c.r.Header.Values("X-Forwarded-For"), ","); c.Config.TrustProxy && forwarded != "" {
		// The proxy adds the last entry. The client can write the others.
		address = strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])
	}
	return "address " + httprate.CanonicalizeIP(address)
}

// indexLife is the least time between two readings of the tokens' index, and the most that one may take.
const indexLife = time.Second

// knownTokens tells whose allowance a request uses, at no cost to the database for each request.
// It may be out of date, so it lets nobody in.
type knownTokens struct {
	index   atomic.Pointer[store.TokenIndex]
	reading sync.Mutex
	readAt  time.Time
}

// find returns the id of the token that has a secret, or 0.
func (k *knownTokens) find(ctx context.Context, s *store.Store, secret string) int64 {
	if secret != "" && k.index.Load().Find(secret) == 0 && k.reading.TryLock() {
		defer k.reading.Unlock()
		if time.Since(k.readAt) > indexLife {
			// A caller who hangs up must not spoil the reading for the others.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), indexLife)
			defer cancel()
			if index, err := s.IndexTokens(ctx); err == nil { // or else the token's own lookup reports the fault
				k.index.Store(index)
			}
			k.readAt = time.Now()
		}
	}
	return k.index.Load().Find(secret)
}

// uploads counts each token's unfinished uploads, as each may hold a whole archive on our disk.
type uploads struct {
	mu      sync.Mutex
	byToken map[int64]int
}

// begin returns the function that ends the upload.
func (u *uploads) begin(token int64, limit int) (end func(), err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byToken[token] >= limit {
		return nil, deny(http.StatusTooManyRequests, "this token has %d uploads under way, which is the limit; send this one when one of them has ended", limit)
	}
	u.byToken[token]++
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.byToken[token]--
	}, nil
}

// uploading counts an upload against the token's limit while take runs.
func (c *call) uploading(take func() error) error {
	end, err := c.uploads.begin(c.token.ID, c.Config.UploadsPerToken)
	if err != nil {
		return err
	}
	defer end()
	return take()
}
