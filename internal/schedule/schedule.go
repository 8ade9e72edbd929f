// Package schedule decides which shard is offered next, and what becomes of one after a fault. It is pure.
//
// Rounds with the same number of cores share a lane, and a lane counts turns. A participant gets one submission
// into each turn. If A has sent three and B then sends one, A's are in turns 1, 2 and 3, and B's is in turn 1.
// Within a turn, a submission that its participant has not followed with another goes first, so B's overtakes all
// of A's that have not started. The lane's turn moves on as shards are done, so that an outage uses none up.
//
// Public and sealed shards are offered apart, each kind in that order, since a host asks for one kind at a time.
// A grading's sealed shards wait until all of its public ones have started.
//
// Trials have turns below all others, and go out at once while their lane has credit. Every other shard that goes out earns one
// unit, and a trial costs TrialPrice. So trials pass any backlog, and get at most a third of the shards while there is one.
package schedule

import "time"

// liveInARow is how many live shards go out before one of a re-score, when both are waiting.
const liveInARow = 4

// Turn is that of a participant's new submission. Last is the turn of their previous one, if they have any.
func Turn(lane int64, last *int64) int64 {
	if last == nil {
		return lane
	}
	return max(lane, *last+1)
}

// TrialTurn is that of a new trial, whose participant has so many shards of trials unfinished.
func TrialTurn(unfinished int64) int64 { return min(-1, unfinished-1_000_000) }

// TrialPrice is how many other shards go out for each of a trial, when both are waiting.
const TrialPrice = 2

// TrialsDue says how many shards of trials may be offered in a lane with so many slots, and how much of its credit is usable.
func TrialsDue(credit, slots, offered int, othersWait bool) (more, usable int) {
	more, usable = slots-offered, min(credit, TrialPrice*slots)
	if othersWait {
		more = min(more, usable/TrialPrice)
	}
	return max(0, more), usable
}

// Heads are the shards at the front of a lane's two queues, for one kind of MLP. An empty queue has 0.
type Heads struct {
	Live, Rescore int64
	LiveInARow    int  // live shards that have been offered since the last of a re-score
	LiveElsewhere bool // another lane has live shards that some host can run
}

// Next is the shard to offer, or 0. Lanes share hosts, so a re-score also yields to another lane's live shards.
func (h Heads) Next() int64 {
	switch {
	case h.Rescore != 0 && h.LiveInARow >= liveInARow:
		return h.Rescore
	case h.Live != 0 || h.LiveElsewhere:
		return h.Live
	}
	return h.Rescore
}

// AfterFault says whether a shard that has now had so many faults is parked, and how long it waits otherwise.
func AfterFault(faults, maxFaults int, oversized bool) (park bool, pause time.Duration) {
	return oversized || faults >= maxFaults, time.Second << min(faults-1, 8)
}
