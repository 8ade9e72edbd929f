package grader

import (
	"context"
	"sync"
	"sync/atomic"

	"graderd/internal/contest"
	"graderd/internal/room"
)

// A sharing admits one job's shards by memory. Unless the rulebook's limits fit on every core, the others wait for the first one's first MLP.
type sharing struct {
	room     *room.Room
	need     atomic.Int64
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

func (s *sharing) run(ctx context.Context, h Host, shard Job) (contest.Outcome, error) {
	if shard.First == 0 {
		defer s.release()
	} else {
		<-s.measured
	}
	share := s.room.Join(s.need.Load())
	defer share.Leave()
	if err := share.Wait(ctx); err != nil {
		return contest.Outcome{}, err
	}
	shard.Measured = func(peak int64) {
		need := max(s.need.Load(), room.Need(peak))
		s.need.Store(need)
		share.Resize(need)
		s.release()
	}
	return RunShard(ctx, h, shard)
}
