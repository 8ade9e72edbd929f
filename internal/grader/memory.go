package grader

import (
	"context"
	"sync"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
)

// A memoryGate admits one job's shards by memory. Unless the rulebook's limits fit on every core, the others wait for the first one's first MLP.
type memoryGate struct {
	room     *dispatch.Room
	mu       sync.Mutex
	need     int64
	measured chan struct{}
	release  func()
}

func newMemoryGate(job Job, cores int, bytes int64) *memoryGate {
	g := &memoryGate{room: dispatch.NewRoom(bytes, cores), measured: make(chan struct{})}
	g.release = sync.OnceFunc(func() { close(g.measured) })
	if (job.Rules.MemoryLimitMB+job.Rules.ArrayMemoryLimitMB)<<20 <= bytes/int64(cores) {
		g.release()
	}
	return g
}

// raise returns the highest need so far.
func (g *memoryGate) raise(need int64) int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.need = max(g.need, need)
	return g.need
}

func (g *memoryGate) run(ctx context.Context, h Host, shard Job) (contest.Outcome, error) {
	if shard.First == 0 {
		defer g.release()
	} else {
		<-g.measured
	}
	share := g.room.Reserve(g.raise(dispatch.Unknown))
	defer share.Release()
	if err := share.Wait(ctx); err != nil {
		return contest.Outcome{}, err
	}
	shard.Measured = func(_ int, m contest.Measurement) {
		share.Resize(g.raise(dispatch.NeedAfter(m.PeakMemory + m.PeakArrayMemory)))
		g.release()
	}
	return RunShard(ctx, h, shard)
}
