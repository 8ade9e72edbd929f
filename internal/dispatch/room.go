package dispatch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
)

// A Room shares a host's memory between shards, by what each is expected to need.
//
// A shard that does not fit waits, and holds no core meanwhile. Later ones that fit may pass it, but only while shards from before
// its time keep it out anyway. So cores stay busy, and it waits at most until those, and then the ones that passed it, have ended.
// A trial may add its own length.
//
// It is safe for concurrent use.
type Room struct {
	total, guess int64

	mu           sync.Mutex
	reservations []*Reservation // in the order of their coming
}

// NewRoom makes a Room of so many bytes, for a host with so many cores.
func NewRoom(total int64, cores int) *Room {
	return &Room{total: total, guess: total / int64(4*max(1, cores))}
}

// Unknown is the need of an entry that has not been measured. It gets a quarter of a core's part, and may be killed for more.
const Unknown = 0

// NeedAfter is what to set aside for an entry that has had such a peak.
func NeedAfter(peak int64) int64 { return peak + peak/32 }

// A Reservation is one shard's place in a Room.
type Reservation struct {
	room     *Room
	bytes    int64
	admitted chan struct{}
	first    bool // it goes ahead of those that wait
	in       bool
	crowded  bool
}

// Free is the largest need that would be admitted at once, or -1, and whether any shard waits.
func (r *Room) Free() (bytes int64, waiting bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting = slices.ContainsFunc(r.reservations, func(s *Reservation) bool { return !s.in })
	switch bytes = r.freeFor(nil); {
	case bytes == r.total:
		return math.MaxInt64, waiting
	case bytes < r.guess:
		return -1, waiting
	}
	return bytes, waiting
}

// freeFor is what a reservation that waits may have, or with nil a new one.
func (r *Room) freeFor(reservation *Reservation) int64 {
	free, afterOlder, ahead := r.total, r.total, true
	for _, s := range r.reservations {
		ahead = ahead && s != reservation
		if s.in {
			free -= s.bytes
			if !s.first {
				afterOlder -= s.bytes
			}
		} else if ahead && s.bytes <= afterOlder { // only those that passed it are in its way
			return 0
		}
	}
	return free
}

// Reserve never blocks. A need above the whole Room is one for all of it.
func (r *Room) Reserve(need int64) *Reservation {
	s := r.newReservation(need)
	r.change(func() { r.reservations = append(r.reservations, s) })
	return s
}

// ReserveFirst is Reserve for a short shard that goes ahead of all that wait. Only one at a time does, or a stream of them would starve those.
func (r *Room) ReserveFirst(need int64) *Reservation {
	s := r.newReservation(need)
	r.change(func() {
		at := slices.IndexFunc(r.reservations, func(s *Reservation) bool { return !s.in })
		if s.first = !r.passed(); !s.first || at < 0 {
			at = len(r.reservations)
		}
		r.reservations = slices.Insert(r.reservations, at, s)
	})
	return s
}

// MayPass reports whether ReserveFirst would go ahead.
func (r *Room) MayPass() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.passed()
}

func (r *Room) passed() bool {
	return slices.ContainsFunc(r.reservations, func(s *Reservation) bool { return s.first })
}

func (r *Room) newReservation(need int64) *Reservation {
	return &Reservation{room: r, bytes: min(cmp.Or(need, r.guess), r.total), admitted: make(chan struct{})}
}

func (r *Room) change(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	for _, s := range r.reservations {
		if !s.in && s.bytes <= r.freeFor(s) {
			s.in = true
			close(s.admitted)
		}
	}
	for _, s := range r.reservations {
		s.crowded = s.crowded || s.in && slices.ContainsFunc(r.reservations, func(other *Reservation) bool { return other.in && other != s })
	}
}

// Wait returns once the reservation is admitted.
func (s *Reservation) Wait(ctx context.Context) error {
	select {
	case <-s.admitted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Waits reports whether the reservation has yet to be admitted.
func (s *Reservation) Waits() bool {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	return !s.in
}

// Crowded reports whether the reservation has had neighbours.
func (s *Reservation) Crowded() bool {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	return s.crowded
}

// Resize replaces the need of a reservation that is admitted. It may overfill the Room, which then admits nothing.
func (s *Reservation) Resize(need int64) { s.room.change(func() { s.bytes = min(need, s.room.total) }) }

// Release ends the reservation.
func (s *Reservation) Release() {
	s.room.change(func() {
		s.room.reservations = slices.DeleteFunc(s.room.reservations, func(other *Reservation) bool { return other == s })
	})
}
