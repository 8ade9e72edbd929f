// Package deadline plays a contest's last day on a fleet, with the real functions of package dispatch and a clock of its own.
package deadline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
)

const (
	teams     = 300
	shardSize = 10
	cores     = 16
	memory    = 115 << 30 // what the workers get of 128 GiB
	length    = 24 * time.Hour
)

// A Day says what happens.
type Day struct {
	Seed  uint64
	Hosts int
	MLPs  string // every host's grading.mlps
	// Load is the day's work as a part of what the fleet can do in a day. It arrives ever faster, at last at twice its mean rate.
	Load float64
	// Rush is a further part, which arrives within a minute after the day.
	Rush           float64
	Public, Sealed int // shards
	// Closed is called after the last submission, with what a forecast may know.
	Closed func(now time.Time, work []contest.Work, hosts []contest.HostState)
}

// A Submission is one team's.
type Submission struct {
	ID          int64
	Sent, Ended time.Time

	team   *team
	pace   float64
	turn   int64
	shards []*shard
}

// Wait is the seconds to its result.
func (s *Submission) Wait() float64 { return s.Ended.Sub(s.Sent).Seconds() }

type team struct {
	id       int64
	pace     float64 // of its entries, which differ a little
	memory   int64
	last     *Submission
	lastPace *float64
}

// vary gives the pace of one of its entries.
func (t *team) vary(random *rand.Rand) float64 {
	return min(max(1, t.pace*math.Exp(0.2*random.NormFloat64())), 115)
}

type shard struct {
	contest.ReadyShard
	of           *Submission
	sealed, done bool
	took         time.Duration
	claimed      time.Time
	started      time.Time // once it has its memory
	memory       *dispatch.Reservation
}

type host struct {
	contest.Host
	batch   dispatch.Batch
	room    *dispatch.Room
	running []*shard
}

type fleet struct {
	Day
	random     *rand.Rand
	now        time.Time
	hosts      []*host
	working    dispatch.Hosts
	ready      map[bool][]*shard // in order, by whether they are sealed
	turn       int64
	unfinished []*Submission
	lastPaces  []float64
}

// Play returns every submission, in the order of their sending.
func (d Day) Play() []*Submission {
	f := &fleet{Day: d, random: rand.New(rand.NewPCG(d.Seed, 0)), now: time.Unix(0, 0), ready: map[bool][]*shard{}}
	all := f.submissions()
	for i := range d.Hosts {
		h := &host{Host: contest.Host{Name: fmt.Sprintf("%03d", i), Cores: cores, Memory: memory, MLPs: d.MLPs}, room: dispatch.NewRoom(memory, cores)}
		f.hosts, f.working = append(f.hosts, h), append(f.working, h.Host)
	}
	for _, h := range f.hosts {
		h.batch.Home = f.working.HomeOf(h.Host)
	}
	for coming := all; len(coming) > 0 || len(f.unfinished) > 0; {
		f.now = f.nextEvent(coming)
		f.look() // as the hosts did a moment ago
		for ; len(coming) > 0 && !coming[0].Sent.After(f.now); coming = coming[1:] {
			if f.accept(coming[0]); len(coming) == 1 && d.Closed != nil {
				d.Closed(f.now, f.work(), f.hostStates())
			}
		}
		f.finish()
		for f.look(); f.claim(); {
			f.look()
		}
	}
	return all
}

// submissions gives each team entries of 1 to 115 s an MLP, and the slow ones up to 6.4 GiB.
func (f *fleet) submissions() (all []*Submission) {
	var roster []*team
	for i := range teams {
		size := f.random.Float64()
		t := &team{id: int64(i + 1), pace: math.Pow(115, size), memory: int64(0.2 * math.Pow(32, size) * (1 << 30))}
		if roster = append(roster, t); i%10 > 0 { // the tenth has sent nothing before this day
			t.lastPace = new(t.vary(f.random))
			f.lastPaces = append(f.lastPaces, *t.lastPace)
		}
	}
	capacity := float64(f.Hosts*cores) * length.Seconds()
	for work := (f.Load + f.Rush) * capacity; work > 0; {
		s := &Submission{team: roster[f.random.IntN(teams)]}
		s.pace = s.team.vary(f.random)
		when := f.random.Float64()
		if s.Sent = f.now.Add(time.Duration(math.Sqrt(when) * float64(length))); work < f.Rush*capacity {
			s.Sent = f.now.Add(length + time.Duration(when*float64(time.Minute)))
		}
		for i := range f.Public + f.Sealed {
			seconds := shardSize * s.pace * (0.95 + f.random.Float64()/10)
			s.shards = append(s.shards, &shard{of: s, sealed: i >= f.Public, took: time.Duration(seconds * float64(time.Second))})
			work -= seconds
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *Submission) int { return a.Sent.Compare(b.Sent) })
	for i, s := range all {
		s.ID = int64(i + 1)
	}
	return all
}

func (f *fleet) nextEvent(coming []*Submission) time.Time {
	times := []time.Time{f.now.Add(length)}
	if len(coming) > 0 {
		times = append(times, coming[0].Sent)
	}
	for _, h := range f.hosts {
		if len(h.running) == 0 && len(f.ready[false])+len(f.ready[true]) > 0 {
			times = append(times, f.now.Add(time.Second))
		}
		for _, s := range h.running {
			if !s.started.IsZero() {
				times = append(times, s.started.Add(s.took))
			}
		}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (f *fleet) lanes() (lanes []contest.LaneState) {
	for _, sealed := range []bool{false, true} {
		l := contest.LaneState{Lane: contest.Lane{Cores: 1, Sealed: sealed}, Turn: f.turn}
		if len(f.ready[sealed]) > 0 {
			l.Ready = []contest.ShardClass{contest.LiveShard}
		}
		lanes = append(lanes, l)
	}
	return lanes
}

func (f *fleet) accept(s *Submission) {
	f.turn = dispatch.PresentTurn(f.lanes(), 1)
	var last *int64
	if before := s.team.last; before != nil {
		last = &before.turn
		for _, h := range before.shards {
			at, ready := f.find(h)
			if h.Followed = true; ready {
				f.ready[h.sealed] = slices.Delete(f.ready[h.sealed], at, at+1)
				f.insert(h)
			}
		}
	}
	s.turn, s.team.last, f.unfinished = dispatch.Turn(f.turn, last), s, append(f.unfinished, s)
	for i, h := range s.shards {
		h.ReadyShard = contest.ReadyShard{ID: s.ID*1000 + int64(i), Class: contest.LiveShard, Turn: s.turn, Memory: &s.team.memory}
	}
	f.offer(s, f.Public == 0)
}

func (f *fleet) offer(s *Submission, sealed bool) {
	for _, h := range s.shards {
		if h.sealed == sealed {
			f.insert(h)
		}
	}
}

func (f *fleet) find(s *shard) (at int, ready bool) {
	return slices.BinarySearchFunc(f.ready[s.sealed], s, func(a, b *shard) int { return dispatch.Order(a.ReadyShard, b.ReadyShard) })
}

func (f *fleet) insert(s *shard) {
	at, _ := f.find(s)
	f.ready[s.sealed] = slices.Insert(f.ready[s.sealed], at, s)
}

func (f *fleet) finish() {
	for _, h := range f.hosts {
		h.running = slices.DeleteFunc(h.running, func(s *shard) bool {
			if s.done = !s.started.IsZero() && !s.started.Add(s.took).After(f.now); s.done {
				s.memory.Release()
				h.batch, f.turn = h.batch.Ended(f.now.Sub(s.claimed)), max(f.turn, s.Turn)
				f.settle(s.of)
			}
			return s.done
		})
	}
}

func (f *fleet) settle(s *Submission) {
	if !slices.ContainsFunc(s.shards, func(h *shard) bool { return !h.done }) {
		s.Ended, s.team.lastPace, f.lastPaces = f.now, &s.pace, append(f.lastPaces, s.pace)
		f.unfinished = slices.DeleteFunc(f.unfinished, func(other *Submission) bool { return other == s })
	}
}

// look lets idle hosts switch, and starts the shards that have got their memory.
func (f *fleet) look() {
	waiting := dispatch.BacklogOf(f.hosts[0].Host, f.lanes())
	for _, h := range f.hosts {
		if len(h.running) == 0 {
			h.batch = h.batch.Next(f.now, waiting)
		}
		for _, s := range h.running {
			if s.started.IsZero() && !s.memory.Waits() {
				s.started = f.now
			}
		}
	}
}

// claim gives one shard to any host that asks for it, and reports whether one did.
func (f *fleet) claim() bool {
	lanes := f.lanes()
	waiting := dispatch.BacklogOf(f.hosts[0].Host, lanes)
	for _, n := range f.random.Perm(2 * len(f.hosts)) {
		h, sealed := f.hosts[n/2], n%2 == 1
		if len(f.ready[sealed]) == 0 || !h.asks(sealed, f.now, waiting) {
			continue
		}
		q := dispatch.Queue{Lanes: lanes, Hosts: f.working}
		for _, s := range f.ready[sealed][:min(32, len(f.ready[sealed]))] {
			q.Heads = append(q.Heads, s.ReadyShard)
		}
		free, waits := h.room.Free()
		chosen, found := dispatch.Choose(dispatch.Request{Host: h.Host, Lane: contest.Lane{Cores: 1, Sealed: sealed}, Memory: dispatch.Memory{Free: free, MayWait: !waits}}, q)
		if !found {
			continue
		}
		at := slices.IndexFunc(f.ready[sealed], func(s *shard) bool { return s.ID == chosen.ID })
		s := f.ready[sealed][at]
		f.ready[sealed], h.running = slices.Delete(f.ready[sealed], at, at+1), append(h.running, s)
		s.claimed, s.memory = f.now, h.room.Reserve(*s.Memory)
		if !sealed && !slices.ContainsFunc(s.of.shards[:f.Public], func(other *shard) bool { return other.claimed.IsZero() }) {
			f.offer(s.of, true)
		}
		return true
	}
	return false
}

func (h *host) asks(sealed bool, now time.Time, waiting dispatch.Backlog) bool {
	used := 0
	for _, s := range h.running {
		if !s.started.IsZero() {
			used++
		}
	}
	if used >= h.Cores || h.MLPs == "mixed" {
		return used < h.Cores
	}
	var starts []time.Time
	for _, s := range h.running {
		starts = append(starts, s.claimed)
	}
	all, _ := h.batch.Admits(sealed, now, starts, waiting)
	return all
}
