// Package forecast estimates how long the queue will take. It does no input or output.
//
// It knows only how long public MLPs took, and takes sealed ones to be like them. It counts a grading's sealed MLPs
// in full until that has ended. So no figure here changes when a sealed shard starts or ends.
package forecast

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
)

// A Queue is the unfinished work, in the order in which it will start, and the hosts.
type Queue struct {
	items []item
	hosts dispatch.Hosts // that take work
	seen  dispatch.Hosts
}

// An item is some Work with what it is expected to take.
type item struct {
	contest.Work
	pace    float64
	guessed bool // no MLP of its round has been timed
}

// New takes the work in any order, and every host that was seen lately.
func New(work []contest.Work, hosts []contest.HostState) (q Queue) {
	for _, h := range hosts {
		q.seen = append(q.seen, h.Host)
		// A self-check is over in seconds, and would tell of the sealed shard that came before it.
		if h.Alive && !h.Draining && h.Cores > 0 && (h.Trouble == "" || h.Trouble == contest.SelfCheck) {
			q.hosts = append(q.hosts, h.Host)
		}
	}
	type group struct {
		round string
		team  int64 // 0 for all
	}
	sum, count := map[group]float64{}, map[group]float64{}
	for _, w := range work {
		for _, g := range []group{{w.Round, w.Participant}, {w.Round, 0}} {
			if w.Pace != nil {
				sum[g], count[g] = sum[g]+*w.Pace, count[g]+1
			}
		}
	}
	mean := func(g group) *float64 {
		if count[g] == 0 {
			return nil
		}
		return new(sum[g] / count[g])
	}
	for _, w := range work {
		pace := cmp.Or(w.Pace, mean(group{w.Round, w.Participant}), w.TeamPace, w.RoundPace, mean(group{w.Round, 0}))
		q.items = append(q.items, item{w, *cmp.Or(pace, &w.WallLimit), pace == nil})
	}
	slices.SortFunc(q.items, func(a, b item) int { return dispatch.Order(a.next(), b.next()) })
	return q
}

func (it item) next() contest.ReadyShard {
	return contest.ReadyShard{ID: it.Grading, Class: it.Class, Turn: it.Turn, Followed: it.Followed}
}

// seconds is what its shards of one kind still take, added up.
func (it item) seconds(sealed bool) float64 {
	if sealed {
		return it.pace * float64(it.Sealed)
	}
	return max(0, it.pace*float64(it.Public)-it.Elapsed)
}

// shard is the seconds of its longest.
func (it item) shard() float64 {
	return it.pace * float64(min(it.ShardSize, max(it.Public, it.Sealed)))
}

// A fleet is the sum of some hosts.
type fleet struct{ hosts, cores, memory float64 }

func fleetOf(hosts dispatch.Hosts, counts func(contest.Host) bool) (f fleet) {
	for _, h := range hosts {
		if counts(h) {
			f = fleet{f.hosts + 1, f.cores + float64(h.Cores), f.memory + float64(h.Memory)}
		}
	}
	return f
}

// A load is seconds of cores, and of bytes.
type load struct{ cores, memory float64 }

func (l load) plus(other load) load { return load{l.cores + other.cores, l.memory + other.memory} }

func (it item) load(sealed bool) load {
	return load{it.seconds(sealed) * float64(it.Cores), it.seconds(sealed) * float64(it.Memory)}
}

// on is the seconds that it keeps a fleet busy.
func (l load) on(f fleet) float64 {
	if l.cores == 0 {
		return 0
	}
	return max(l.cores/f.cores, l.memory/max(f.memory, 1))
}

// A Forecast is for one grading.
type Forecast struct {
	Wait   *float64 `json:"wait_s" doc:"until its result, to the minute; null if no host fits, or no MLP of its round has been timed"`
	NoHost bool     `json:"no_host" doc:"no host that takes work fits its round"`
}

// String is for the participant.
func (f Forecast) String() string {
	switch {
	case f.NoHost:
		return "No host that takes work fits this round, so it waits until the organisers provide one."
	case f.Wait == nil:
		return "It is too early to say when its result will come."
	case *f.Wait < 90:
		return "Its result is expected in about a minute."
	case *f.Wait < 90*60:
		return fmt.Sprintf("Its result is expected in about %.0f minutes.", *f.Wait/60)
	}
	return fmt.Sprintf("Its result is expected in about %.1f hours.", *f.Wait/3600)
}

// Of is nil for a grading that the Queue lacks.
func (q Queue) Of(grading int64) *Forecast {
	at := slices.IndexFunc(q.items, func(it item) bool { return it.Grading == grading })
	if at < 0 {
		return nil
	}
	own := q.items[at]
	fits := func(h contest.Host, sealed bool) bool {
		return dispatch.Hosts{h}.Slots(contest.Lane{Cores: own.Cores, Sealed: sealed}) > 0 && contest.SpeedFits(h.Speed, own.ReferenceSpeed)
	}
	public := fleetOf(q.hosts, func(h contest.Host) bool { return fits(h, false) })
	sealed := fleetOf(q.hosts, func(h contest.Host) bool { return fits(h, true) })
	all := fleetOf(q.hosts, func(h contest.Host) bool { return fits(h, false) || fits(h, true) })
	switch {
	case own.Public > 0 && public.hosts == 0, own.Sealed > 0 && sealed.hosts == 0:
		return &Forecast{NoHost: true}
	case own.guessed:
		return &Forecast{}
	}
	return &Forecast{Wait: new(60 * max(1, math.Round(q.wait(at, public, sealed, all)/60)))}
}

// wait is for the item at an index, given the hosts that fit it.
func (q Queue) wait(at int, public, sealed, all fleet) float64 {
	own := q.items[at]
	ahead, whole := map[bool]load{}, map[bool]load{}
	var lengths, seconds float64
	for i, it := range q.items {
		for _, kind := range []bool{false, true} {
			whole[kind] = whole[kind].plus(it.load(kind))
			if i <= at {
				ahead[kind] = ahead[kind].plus(it.load(kind))
				lengths, seconds = lengths+it.shard()*it.seconds(kind), seconds+it.seconds(kind)
			}
		}
	}
	var busy float64
	for kind, hosts := range map[bool]fleet{false: public, true: sealed} {
		if own.seconds(kind) > 0 {
			// The other kind gets half of the fleet for as long as it has work.
			mine := ahead[kind].on(all)
			busy = max(busy, ahead[kind].on(hosts), mine+min(mine, whole[!kind].on(all)))
		}
	}
	// Its last shard starts while a wave of others still runs, and some of the sealed ones that are counted are already done.
	const wave = 0.75
	return own.shard() + max(0, busy-wave*lengths/max(seconds, 1))
}

// A Demand is what an autoscaler needs to know.
type Demand struct {
	Seconds     float64 `json:"backlog_s" doc:"seconds of one core"`
	HostsWanted int     `json:"hosts_wanted" doc:"to give each submission its result within serving.promised_wait_s"`
}

// Demand takes new hosts to be like the mean of those seen lately. It wants none that would get no shard.
func (q Queue) Demand(now time.Time, promised float64) Demand {
	f := fleetOf(q.seen, func(h contest.Host) bool { return h.Cores > 0 })
	one := fleet{1, f.cores / f.hosts, f.memory / f.hosts}
	var whole, atOnce load
	var wanted float64
	for _, it := range q.items {
		whole = whole.plus(it.load(false)).plus(it.load(true))
		shards := math.Ceil(float64(it.Public)/float64(it.ShardSize)) + math.Ceil(float64(it.Sealed)/float64(it.ShardSize))
		atOnce = atOnce.plus(load{shards * float64(it.Cores), shards * float64(it.Memory)})
		// What is late still gets some time, or any fleet would be too small.
		left := promised
		if it.Class != contest.RescoreShard {
			left = max(promised/4, promised-max(0, now.Sub(it.Since).Seconds()))
		}
		if wanted = max(wanted, 1); f.hosts > 0 {
			wanted = max(wanted, min(whole.on(one)/left, atOnce.on(one)))
		}
	}
	return Demand{whole.cores, int(math.Ceil(wanted))}
}
