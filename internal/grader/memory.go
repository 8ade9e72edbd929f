package grader

import (
	"context"
	"sync"

	"graderd/internal/contest"
	"graderd/internal/room"
)

// A sharing admits one job's shards by memory. Unless the rulebook's limits fit on every core, the others wait for the first one's first MLP.
type sharing struct {
	room     *room.Room
	mu       sync.Mutex
	need     int64
	measured chan struct{}
	release  func()
}

func newSharing(job Job, cores int, bytes int64) *sharing {
	s := &sharing{room: room.New(bytes, cores), measured: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.measured) })
	if (job.Rules.MemoryLimitMB+job.Rules.ArrayMemoryLimitMB)<<20 <= bytes/int64(cores) {
		s.release()
	}
	return s
}

// raise returns the highest need so far.
func (s *sharing) raise(need int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.need = max(s.need, need)
	return s.need
}

func (s *sharing) run(ctx context.Context, h Host, shard Job) (contest.Outcome, error) {
	if shard.First == 0 {
		defer s.release()
	} else {
		<-s.measured
	}
	share := s.room.Join(s.raise(room.Unknown))
	defer share.Leave()
	if err := share.Wait(ctx); err != nil {
		return contest.Outcome{}, err
	}
	shard.Measured = func(_ int, peak int64) {
		share.Resize(s.raise(room.Need(peak)))
		s.release()
	}
	return RunShard(ctx, h, shard)
}
