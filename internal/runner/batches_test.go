package runner

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"graderd/internal/schedule"
	"graderd/queue"
)

func TestWhichBatchComesNext(t *testing.T) {
	now := time.Now()
	young := func(sealed bool) batch {
		return batch{sealed: sealed, began: now.Add(-59 * time.Second), longest: 10 * time.Second}
	}
	old := func(sealed bool) batch {
		return batch{sealed: sealed, began: now.Add(-60 * time.Second), longest: 10 * time.Second}
	}
	const public, sealed, live = false, true, schedule.Live
	for name, c := range map[string]struct {
		batch   batch
		waiting schedule.Backlog
		want    bool
	}{
		"an idle host waits for public shards": {young(sealed), schedule.Backlog{}, public},
		"only sealed ones wait":                {young(public), schedule.Backlog{sealed: live}, sealed},
		"only public ones wait":                {young(sealed), schedule.Backlog{public: live}, public},
		"a young public batch goes on":         {young(public), schedule.Backlog{public: live, sealed: live}, public},
		"a young sealed batch goes on":         {young(sealed), schedule.Backlog{public: live, sealed: live}, sealed},
		"an old public batch gives way":        {old(public), schedule.Backlog{public: live, sealed: live}, sealed},
		"an old sealed batch gives way":        {old(sealed), schedule.Backlog{public: live, sealed: live}, public},
		"re-scores give way to live work":      {young(sealed), schedule.Backlog{public: live, sealed: schedule.Rescores}, public},
		"an old batch gives way to re-scores":  {old(public), schedule.Backlog{public: live, sealed: schedule.Rescores}, sealed},
		"an old batch with no rival goes on":   {old(sealed), schedule.Backlog{sealed: live}, sealed},
	} {
		if got := c.batch.next(now, c.waiting); got.sealed != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestATrialInterruptsASealedBatchWhichThenHasTwiceAsLongInPeace(t *testing.T) {
	start := time.Now()
	trial, backlog := schedule.Backlog{false: schedule.Trials, true: schedule.Live}, schedule.Backlog{false: schedule.Live, true: schedule.Live}
	b := batch{sealed: true, began: start, longest: time.Hour}
	for _, step := range []struct {
		name          string
		second        time.Duration
		idle          bool
		waiting       schedule.Backlog
		trial, sealed bool
	}{
		{"sealed workers must end first", 0, false, trial, false, false},
		{"then the trial runs", 8, true, trial, true, false},
		{"and nothing joins it", 9, false, backlog, false, false},
		{"the batch goes on", 10, true, backlog, false, true},
		{"and is not halted again at once", 29, false, trial, false, true},
		{"but in time", 31, false, trial, false, false},
		{"unless another host takes the trial", 32, false, backlog, false, true},
	} {
		now := start.Add(step.second * time.Second)
		b = b.heed(now, step.idle, step.waiting)
		public, trials := b.admits(false, now, nil, step.waiting)
		if sealed, _ := b.admits(true, now, nil, step.waiting); public || trials != step.trial || sealed != step.sealed {
			t.Errorf("%s: it admits public shards: %v, trials: %v, and sealed ones: %v", step.name, public, trials, sealed)
		}
	}
	if all, trials := (batch{began: start.Add(-time.Hour)}).admits(false, start, nil, trial); all || !trials {
		t.Errorf("a spent public batch admits all: %v, and trials: %v", all, trials)
	}
}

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
		s.update(func() { s.waiting = schedule.Backlog{false: schedule.Live, true: schedule.Live} })
		ctx, cancel := context.WithTimeout(t.Context(), total)
		defer cancel()
		var work sync.WaitGroup
		for i, sealed := range []bool{false, true} {
			lane, random, last := queue.Lane{Cores: 1, Sealed: sealed}, rand.New(rand.NewPCG(1, uint64(i))), time.Now()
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
			if m.mixed || idle > 0.15 || share < 0.4 || share > 0.6 || m.longestWait > (batchFactor+2)*longest {
				t.Errorf("%s on %d cores: mixed is %v, and sealed shards got %.2f of the time", name, cores, m.mixed, share)
			}
			if !simulate(t, cores, false, length, total/20).mixed {
				t.Errorf("%s on %d cores: a host that may mix did not", name, cores)
			}
		}
	}
}
