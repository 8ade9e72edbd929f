package dispatch

// Batches. A host that runs public and sealed workers in turns must let the last of one kind end before the
// first of the other starts, and its other cores stand idle meanwhile. That wait is at most as long as the batch's
// longest shard. So a batch goes on, while it has work, until it has lasted batchFactor times that long. Only
// re-scores do not hold live work of the other kind up like that.
//
// Hosts that are alike share the kinds out: each has a Home, which it keeps to while there is work, so they seldom switch.
//
// A trial waits for no batch. A sealed one halts, has an interlude for it, and goes on. It then takes no notice of
// trials for calmFactor times as long as that took, so that a stream of them cannot keep the cores idle.

import (
	"cmp"
	"time"

	"graderd/internal/contest"
)

const (
	// batchFactor holds the cost of switching to about a seventh of the host's time at worst.
	batchFactor = 6
	// shortestBatch ends a batch whose shards this host cannot get.
	shortestBatch = 2 * time.Second
	calmFactor    = 2
	// homeFactor takes the place of batchFactor at Home. It only sees to it that a shard which suits no other host runs in the end.
	homeFactor = 60
	// awayFactor takes its place away from Home, where a long stay would leave the host's own kind with less than half of the fleet.
	awayFactor = 2
)

// A Home is the kind of shard that a host prefers.
type Home int

// The homes.
const (
	NoHome Home = iota
	PublicHome
	SealedHome
)

// HomeOf gives half of the alternating hosts with so many cores to each kind, and an odd one to neither.
// A host that comes or goes changes the Home of two others at most.
func (hosts Hosts) HomeOf(host contest.Host) Home {
	var before, after int
	for _, h := range hosts {
		switch {
		case h.Cores != host.Cores || h.MLPs != host.MLPs:
		case h.Name < host.Name:
			before++
		case h.Name > host.Name:
			after++
		}
	}
	switch {
	case before < after:
		return PublicHome
	case before > after:
		return SealedHome
	}
	return NoHome
}

// A Batch is a stretch of time in which a host runs one kind of shard. The zero Batch is public.
type Batch struct {
	Home    Home // its host's
	sealed  bool
	began   time.Time
	longest time.Duration // of its shards that have ended

	halted, calmUntil time.Time
	interlude         bool // it has halted, and runs public shards
}

// Admits says which shards of one kind may start, beside those that started at these times.
func (b Batch) Admits(sealed bool, now time.Time, running []time.Time, waiting Backlog) (all, trials bool) {
	all = sealed == b.sealed && b.halted.IsZero() && !b.spent(now, running, waiting)
	return all, !sealed && waiting[false] == Trials && (b.interlude || !b.sealed)
}

// NoteTrials takes note of the trials that wait.
func (b Batch) NoteTrials(now time.Time, idle bool, waiting Backlog) Batch {
	switch trial := b.sealed && waiting[false] == Trials; {
	case trial && (idle || now.After(b.calmUntil)):
		b.halted, b.interlude = cmp.Or(b.halted, now), b.interlude || idle
	case !trial && !b.halted.IsZero() && (idle || !b.interlude):
		b.calmUntil, b.halted, b.interlude = now.Add(calmFactor*now.Sub(b.halted)), time.Time{}, false
	}
	return b
}

// spent reports whether the batch should take no more shards. The running ones started at those times.
func (b Batch) spent(now time.Time, running []time.Time, waiting Backlog) bool {
	longest := b.longest
	for _, start := range running {
		longest = max(longest, now.Sub(start))
	}
	switch {
	case waiting[b.sealed] == Rescores && waiting[!b.sealed] == Live:
		longest = 0
	case b.atHome():
		longest *= homeFactor
	case b.Home != NoHome:
		longest *= awayFactor
	default:
		longest *= batchFactor
	}
	return waiting[!b.sealed] != Nothing && now.Sub(b.began) >= max(shortestBatch, longest)
}

func (b Batch) atHome() bool { return b.Home != NoHome && b.sealed == (b.Home == SealedHome) }

// Next is the batch that a host with no running shard should be in. With nothing to do it waits at Home, or for public shards.
func (b Batch) Next(now time.Time, waiting Backlog) Batch {
	next := Batch{Home: b.Home, sealed: !b.sealed, began: now}
	switch {
	case waiting[false] == Nothing && waiting[true] == Nothing:
		next.sealed = b.Home == SealedHome
	case waiting[b.sealed] == Nothing && b.atHome():
		if now.Sub(b.began) < shortestBatch { // the other kind's own hosts come first
			return b
		}
	case waiting[b.sealed] != Nothing && !b.spent(now, nil, waiting):
		return b
	}
	return next
}

// Ended takes note of a shard that ran for so long.
func (b Batch) Ended(took time.Duration) Batch {
	b.longest = max(b.longest, took)
	return b
}
