package dispatch

import (
	"context"
	"sync"
)

// slots decides when this host asks for another shard. The cores themselves are locked by package host.
type slots struct {
	mu      sync.Mutex
	changed *sync.Cond
	cores   int
	trouble string      // why the host takes no work
	busy    map[int]int // cores that are spoken for, by how many each shard needs
}

func newSlots() *slots {
	s := &slots{trouble: "it is starting", busy: map[int]int{}}
	s.changed = sync.NewCond(&s.mu)
	return s
}

func (s *slots) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *slots) state() (cores int, trouble string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cores, s.trouble
}

// add counts a shard in, or with -1 out.
func (s *slots) add(cores, sign int) { s.update(func() { s.busy[cores] += sign * cores }) }

// await returns when there is room for a shard of so many cores. A wide shard is taken as soon as
// one core is free, and then waits for the rest: narrow ones would otherwise always come first.
func (s *slots) await(ctx context.Context, cores int) error {
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil {
		total := 0
		for _, n := range s.busy {
			total += n
		}
		if s.trouble == "" && total < s.cores && s.busy[cores]+cores <= s.cores {
			break
		}
		s.changed.Wait()
	}
	return ctx.Err()
}
