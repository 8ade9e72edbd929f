package store

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// broadcast wakes everyone who waits.
type broadcast struct {
	mu   sync.Mutex
	next chan struct{}
}

func (b *broadcast) wait() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *broadcast) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// Watch calls check now, after each change by any host, and at least once a period,
// until check says it is done or fails. Changes are heard only while Listen runs.
func (s *Store) Watch(ctx context.Context, period time.Duration, check func() (done bool, err error)) error {
	for {
		changed := s.changes.wait()
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-time.After(period):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Listen hears of changes until ctx ends. It only makes Watch prompt, so it keeps its failures to itself.
func (s *Store) Listen(ctx context.Context) {
	for ctx.Err() == nil {
		if conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig); err == nil {
			for _, err = conn.Exec(ctx, statements["Listen"].sql); err == nil; _, err = conn.WaitForNotification(ctx) {
				s.changes.wake()
			}
			_ = conn.Close(context.WithoutCancel(ctx))
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}
