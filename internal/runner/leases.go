package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"graderd/internal/loop"
	"graderd/store"
)

// leases are those of a host's running shards, which it renews all at once.
type leases struct {
	mu   sync.Mutex
	held map[store.Lease]holder
}

type holder struct {
	done *atomic.Int32 // MLPs
	stop func()
}

// hold has a lease renewed until release is called. The context ends if the lease is lost.
func (l *leases) hold(ctx context.Context, lease store.Lease, done *atomic.Int32) (_ context.Context, release func()) {
	ctx, stop := context.WithCancel(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[lease] = holder{done, stop}
	return ctx, func() {
		stop()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, lease)
	}
}

// renew keeps an outage to itself. The shards run on through it, since their commits are fenced.
func (l *leases) renew(ctx context.Context, s *store.Store, term time.Duration) {
	progress, stops := map[store.Lease]int{}, map[store.Lease]func(){}
	l.mu.Lock()
	for lease, h := range l.held {
		progress[lease], stops[lease] = int(h.done.Load()), h.stop
	}
	l.mu.Unlock()
	if len(progress) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, max(loop.Farewell, term/2))
	defer cancel()
	stale, _ := s.Renew(ctx, progress)
	for _, lease := range stale {
		stops[lease]()
	}
}
