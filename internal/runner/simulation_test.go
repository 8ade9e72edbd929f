package runner

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
)

// A simulation is a host's slots under an endless backlog of both kinds, on a fake clock.
type simulation struct {
	mu          sync.Mutex
	running     map[bool]int
	mixed       bool
	busy        map[bool]time.Duration
	longestWait time.Duration // between two starts of one kind
}

func simulate(t *testing.T, cores int, alternate bool, length func(*rand.Rand) time.Duration, total time.Duration) *simulation {
	m := &simulation{running: map[bool]int{}, busy: map[bool]time.Duration{}}
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(alternate)
		s.update(func() { s.cores, s.trouble = cores, "" })
		s.update(func() { s.waiting = dispatch.Backlog{false: dispatch.Live, true: dispatch.Live} })
		ctx, cancel := context.WithTimeout(t.Context(), total)
		defer cancel()
		var work sync.WaitGroup
		for i, sealed := range []bool{false, true} {
			lane, random, last := contest.Lane{Cores: 1, Sealed: sealed}, rand.New(rand.NewPCG(1, uint64(i))), time.Now()
			work.Go(func() {
				for s.await(ctx, lane) == nil {
					if shard := s.take(lane); shard != nil {
						took := length(random)
						m.count(sealed, 1, took, time.Since(last))
						last = time.Now()
						work.Go(func() {
							<-time.After(took)
							m.count(sealed, -1, 0, 0)
							s.free(shard)
						})
					}
				}
			})
		}
		work.Wait()
	})
	return m
}

func (m *simulation) count(sealed bool, change int, took, waited time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running[sealed] += change
	m.busy[sealed] += took
	m.mixed = m.mixed || m.running[true] > 0 && m.running[false] > 0
	m.longestWait = max(m.longestWait, waited)
}

func TestBatchesKeepTheKindsApartStarveNeitherAndWasteLittle(t *testing.T) {
	const longest, total = 1000 * time.Second, 100 * time.Hour
	between := func(r *rand.Rand, from, to time.Duration) time.Duration {
		return from + time.Duration(r.Int64N(int64(to-from)))
	}
	for name, length := range map[string]func(*rand.Rand) time.Duration{
		"leaders": func(r *rand.Rand) time.Duration { return between(r, 600*time.Second, longest) },
		"any":     func(r *rand.Rand) time.Duration { return between(r, time.Second, longest) },
		"a few leaders among small entries": func(r *rand.Rand) time.Duration {
			if r.IntN(10) == 0 {
				return between(r, 600*time.Second, longest)
			}
			return between(r, 5*time.Second, 60*time.Second)
		},
	} {
		for _, cores := range []int{2, 16} {
			m := simulate(t, cores, true, length, total)
			capacity := float64(total) * float64(cores)
			idle, share := 1-float64(m.busy[false]+m.busy[true])/capacity, float64(m.busy[true])/float64(m.busy[false]+m.busy[true])
			t.Logf("%s on %d cores: %.1f%% idle, and a kind waits for %v at most", name, cores, 100*idle, m.longestWait.Round(time.Second))
			if m.mixed || idle > 0.15 || share < 0.4 || share > 0.6 || m.longestWait > 8*longest {
				t.Errorf("%s on %d cores: mixed is %v, and sealed shards got %.2f of the time", name, cores, m.mixed, share)
			}
			if !simulate(t, cores, false, length, total/20).mixed {
				t.Errorf("%s on %d cores: a host that may mix did not", name, cores)
			}
		}
	}
}
