package shards

import (
	"context"
	"sync"
	"time"

	"graderd/internal/forecast"
	"graderd/store"
)

// A Fleet is what the hosts have, and what the queue asks of them.
type Fleet struct {
	forecast.Demand
	LiveHosts int `json:"live_hosts" doc:"that take work"`
	FreeSlots int `json:"free_slots" doc:"their idle cores"`
}

// MeasureFleet takes the seconds within which a submission should have its result.
func MeasureFleet(ctx context.Context, s *store.Store, promised float64) (f Fleet, err error) {
	queue, err := loadQueue(ctx, s, true)
	if err != nil {
		return f, err
	}
	f.Demand = queue.Demand(time.Now(), promised)
	working, err := s.WorkingHosts(ctx)
	if err != nil {
		return f, err
	}
	var names []string
	for _, h := range working {
		if h.Cores > 0 {
			names, f.FreeSlots = append(names, h.Name), f.FreeSlots+h.Cores
		}
	}
	busy, err := s.BusyCores(ctx, names)
	f.LiveHosts, f.FreeSlots = len(names), max(0, f.FreeSlots-busy)
	return f, err
}

func loadQueue(ctx context.Context, s *store.Store, rescores bool) (forecast.Queue, error) {
	hosts, err := s.Hosts(ctx)
	if err != nil {
		return forecast.Queue{}, err
	}
	work, err := s.UnfinishedWork(ctx, rescores)
	return forecast.New(work, hosts), err
}

// A Forecaster tells participants when their results will come. Its zero value is ready for concurrent use.
type Forecaster struct {
	mu    sync.Mutex // held while the queue is read, so that many readers wait for one reading
	queue forecast.Queue
	next  time.Time
}

// Of is nil for a grading that was not in the queue a moment ago, or is part of a re-score.
func (f *Forecaster) Of(ctx context.Context, s *store.Store, grading int64) (*forecast.Forecast, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if began := time.Now(); began.After(f.next) {
		queue, err := loadQueue(ctx, s, false)
		if err != nil {
			return nil, err
		}
		// Reading a long queue takes only a small part of the time.
		f.queue, f.next = queue, time.Now().Add(min(50*time.Since(began), 30*time.Second))
	}
	return f.queue.Of(grading), nil
}
