package runner

// Each lane of the queue has a puller, which waits here until the host has room for a shard of that lane.
// A host that alternates admits only the kind of its current batch, and switches when nothing runs.

import (
	"context"
	"slices"
	"sync"
	"time"

	"graderd/internal/schedule"
	"graderd/queue"
)

// slots decides when this host asks for another shard. The cores themselves are locked by package host.
type slots struct {
	mu      sync.Mutex
	changed *sync.Cond
	cores   int
	trouble string // why the host takes no work
	running []*taken

	alternate bool // between public and sealed shards
	batch     batch
	waiting   schedule.Backlog
}

// taken is a shard for which cores are spoken for.
type taken struct {
	queue.Lane
	at time.Time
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
	if len(s.running) == 0 {
		s.batch = s.batch.next(time.Now(), s.waiting)
	}
	s.changed.Broadcast()
}

func (s *slots) state() (cores int, trouble string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cores, s.trouble
}

// admits reports whether the host may start a shard of the lane, once its cores are free.
func (s *slots) admits(lane queue.Lane) bool {
	var starts []time.Time
	alike := lane.Cores
	for _, shard := range s.running {
		starts = append(starts, shard.at)
		if shard.Cores == lane.Cores {
			alike += shard.Cores
		}
	}
	inTurn := !s.alternate || s.batch.admits(lane.Sealed, time.Now(), starts, s.waiting)
	return s.trouble == "" && alike <= s.cores && inTurn
}

// await returns when there is room for a shard of the lane. A wide shard is taken as soon as
// one core is free, and then waits for the rest: narrow ones would otherwise always come first.
func (s *slots) await(ctx context.Context, lane queue.Lane) error {
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil {
		total := 0
		for _, shard := range s.running {
			total += shard.Cores
		}
		if total < s.cores && s.admits(lane) {
			break
		}
		s.changed.Wait()
	}
	return ctx.Err()
}

// take counts a shard in until it is freed. It returns nil if the room that await found is gone.
func (s *slots) take(lane queue.Lane) (free func()) {
	s.update(func() {
		if !s.admits(lane) {
			return
		}
		shard := &taken{lane, time.Now()}
		s.running = append(s.running, shard)
		free = func() {
			s.update(func() {
				s.running = slices.DeleteFunc(s.running, func(other *taken) bool { return other == shard })
				s.batch.longest = max(s.batch.longest, time.Since(shard.at))
			})
		}
	})
	return free
}
