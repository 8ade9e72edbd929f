// Package dispatch decides which shard a host runs next. It does no input or output.
//
// A host asks for one lane at a time: a number of cores, and public or sealed MLPs. Its Batch says which kind it may run now,
// and its Room how much memory it has. Choose then picks among the lane's ready shards:
//
//   - A trial goes first while its lane has credit. Every other shard that starts earns one unit, and a trial costs trialPrice.
//     So trials pass any backlog, and get at most a third of the shards while there is one.
//   - Live shards go next, by their turns. After liveInARow of them, one of a re-score goes.
//   - A shard that does not fit the host's memory is passed over, unless the host may wait for it.
package dispatch

import (
	"slices"

	"graderd/internal/contest"
)

const (
	liveInARow = 4
	trialPrice = 2
	// mostCounted keeps the lanes' counts from overflowing.
	mostCounted = 1000
)

// A Request is a host's for one shard.
type Request struct {
	Host       contest.Host
	Lane       contest.Lane
	TrialsOnly bool
	Memory     Memory
}

// Memory is what a host has for one more shard.
type Memory struct {
	Free int64 // bytes; if it is negative, not even an unmeasured shard fits
	// These let it take a shard, or a trial, that does not fit yet.
	MayWait, TrialMayWait bool
}

// A Queue is the contest's, as far as it bears on one Request.
type Queue struct {
	Lanes []contest.LaneState
	Hosts Hosts
	Heads []contest.ReadyShard // the first of each class in the Request's lane
}

// Choose picks the shard that a host is to run.
func Choose(r Request, q Queue) (shard contest.ReadyShard, found bool) {
	heads := slices.SortedFunc(slices.Values(q.Heads), byTurn)
	for _, class := range r.Classes(q.Lanes) {
		for _, s := range heads {
			if s.Class == class && r.Memory.suits(s) && !q.Hosts.leaveToOthers(r, s) {
				return s, true
			}
		}
	}
	return shard, false
}

// Classes lists those that Choose looks at, in order.
func (r Request) Classes(lanes []contest.LaneState) []contest.ShardClass {
	due := dueClasses(r.Host, r.Lane, lanes)
	return slices.DeleteFunc(due, func(class contest.ShardClass) bool { return r.TrialsOnly && class != contest.TrialShard })
}

// dueClasses lists the classes of a lane that a host may start now, in order. A host shares its cores between lanes,
// so trials and re-scores also give way to what it could run in another.
func dueClasses(host contest.Host, lane contest.Lane, lanes []contest.LaneState) (due []contest.ShardClass) {
	var own contest.LaneState
	var othersWait, liveElsewhere bool
	for _, l := range lanes {
		if l.Lane == lane {
			own = l
		} else if slots(host, l.Lane) == 0 {
			continue
		}
		live := slices.Contains(l.Ready, contest.LiveShard)
		othersWait = othersWait || live || slices.Contains(l.Ready, contest.RescoreShard)
		liveElsewhere = liveElsewhere || live && l.Cores != lane.Cores
	}
	if own.TrialCredit >= trialPrice || !othersWait {
		due = append(due, contest.TrialShard)
	}
	switch {
	case own.LiveInARow >= liveInARow:
		due = append(due, contest.RescoreShard, contest.LiveShard)
	case liveElsewhere:
		due = append(due, contest.LiveShard)
	default:
		due = append(due, contest.LiveShard, contest.RescoreShard)
	}
	return slices.DeleteFunc(due, func(class contest.ShardClass) bool { return !slices.Contains(own.Ready, class) })
}

// Started gives the lanes after a shard has started in one of them.
func (q Queue) Started(lane contest.Lane, class contest.ShardClass) []contest.LaneState {
	lanes := slices.Clone(q.Lanes)
	for i := range lanes {
		l := &lanes[i]
		sameWidth := l.Cores == lane.Cores
		switch {
		case class == contest.LiveShard:
			l.LiveInARow = min(l.LiveInARow+1, mostCounted)
		case class == contest.RescoreShard && sameWidth:
			l.LiveInARow = 0
		}
		switch {
		case class != contest.TrialShard:
			l.TrialCredit = min(l.TrialCredit+1, mostCounted)
		case sameWidth:
			// Credit that was saved up pays for one trial in each slot, and no more.
			usable := min(l.TrialCredit, trialPrice*q.Hosts.Slots(lane))
			l.TrialCredit = max(0, usable-trialPrice)
		}
	}
	return lanes
}

// A Demand is the most urgent work of one kind that waits for a host.
type Demand int

// The demands, from the least urgent.
const (
	Nothing Demand = iota
	Rescores
	Live
	Trials
)

// A Backlog is the Demand for each kind of shard, by whether it is sealed.
type Backlog map[bool]Demand

// BacklogOf is what Choose could give a host that had the memory.
func BacklogOf(host contest.Host, lanes []contest.LaneState) Backlog {
	demands := map[contest.ShardClass]Demand{contest.RescoreShard: Rescores, contest.LiveShard: Live, contest.TrialShard: Trials}
	backlog := Backlog{}
	for _, l := range lanes {
		if slots(host, l.Lane) == 0 {
			continue
		}
		for _, class := range dueClasses(host, l.Lane, lanes) {
			backlog[l.Sealed] = max(backlog[l.Sealed], demands[class])
		}
	}
	return backlog
}
