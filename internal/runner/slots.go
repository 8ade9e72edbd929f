package runner

// Each lane of the queue has a puller, which waits here until the host has room for a shard of that lane.
// A host that alternates admits only the kind of its current batch, and switches when nothing runs.
// A shard that waits for memory holds no core.

import (
	"context"
	"slices"
	"sync"
	"time"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
)

// slots decides when this host asks for another shard. The cores themselves are locked by package host.
type slots struct {
	mu      sync.Mutex
	changed *sync.Cond
	cores   int
	memory  int64
	trouble string // why the host takes no work
	running []*slot
	warning string
	news    int
	// draining only spares the host useless claims, which the database refuses by itself.
	draining bool

	alternate bool // between public and sealed shards
	batch     dispatch.Batch
	waiting   dispatch.Backlog
}

// A slot is the cores that are spoken for by one shard.
type slot struct {
	contest.Lane
	at         time.Time
	trialsOnly bool
	news       int
	memory     *dispatch.Reservation // nil until it is claimed
}

func (t *slot) cores() int {
	if t.memory != nil && t.memory.Waits() {
		return 0
	}
	return t.Cores
}

func newSlots(alternate bool) *slots {
	s := &slots{trouble: "it is starting", alternate: alternate}
	s.changed = sync.NewCond(&s.mu)
	return s
}

func (s *slots) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	idle := len(s.running) == 0
	if idle {
		s.batch = s.batch.Next(time.Now(), s.waiting)
	}
	s.batch = s.batch.NoteTrials(time.Now(), idle, s.waiting)
	s.changed.Broadcast()
}

func (s *slots) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.running) == 0
}

func (s *slots) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.freeCores() <= 0
}

func (s *slots) freeCores() int {
	free := s.cores
	for _, shard := range s.running {
		free -= shard.cores()
	}
	return free
}

// admits reports whether the host may start a shard of the lane once its cores are free, and whether that must be a trial.
func (s *slots) admits(lane contest.Lane) (may, trialsOnly bool) {
	var starts []time.Time
	alike := lane.Cores
	for _, shard := range s.running {
		starts = append(starts, shard.at)
		if shard.Cores == lane.Cores {
			alike += shard.cores()
		}
	}
	all, trials := s.batch.Admits(lane.Sealed, time.Now(), starts, s.waiting)
	all = all || !s.alternate
	return s.trouble == "" && !s.draining && alike <= s.cores && (all || trials), !all
}

// await returns when there is room for a shard of the lane. A wide shard is taken as soon as
// one core is free, and then waits for the rest: narrow ones would otherwise always come first.
func (s *slots) await(ctx context.Context, lane contest.Lane) error {
	s.waitUntil(ctx, func() bool {
		may, _ := s.admits(lane)
		return may && s.freeCores() > 0
	})
	return ctx.Err()
}

// take counts a shard in until it is freed. It returns nil if the room that await found is gone.
func (s *slots) take(lane contest.Lane) (shard *slot) {
	s.update(func() {
		if may, trialsOnly := s.admits(lane); may {
			shard = &slot{Lane: lane, at: time.Now(), trialsOnly: trialsOnly, news: s.news}
			s.running = append(s.running, shard)
		}
	})
	return shard
}

func (s *slots) free(shard *slot) {
	s.update(func() {
		if shard.memory != nil {
			shard.memory.Release()
			s.news++
		}
		s.running = slices.DeleteFunc(s.running, func(other *slot) bool { return other == shard })
		s.batch = s.batch.Ended(time.Since(shard.at))
	})
}

// renew is update for a change after which a shard may fit that did not.
func (s *slots) renew(change func()) {
	s.update(func() {
		change()
		s.news++
	})
}

// awaitNews returns once there has been news since a shard was taken.
func (s *slots) awaitNews(ctx context.Context, since *slot) {
	s.waitUntil(ctx, func() bool { return s.news != since.news })
}

// waitUntil also returns when ctx ends. It calls done with the lock held.
func (s *slots) waitUntil(ctx context.Context, done func() bool) {
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil && !done() {
		s.changed.Wait()
	}
}
