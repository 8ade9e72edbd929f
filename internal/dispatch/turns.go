package dispatch

import (
	"cmp"
	"slices"

	"graderd/internal/contest"
)

// Rounds with the same number of cores count turns together. A participant gets one submission into each turn.
// If A has sent three and B then sends one, A's are in turns 1, 2 and 3, and B's is in turn 1. Within a turn, a submission
// that its participant has not followed with another goes first, so B's overtakes all of A's that have not started.
// The present turn moves on as shards are done, so that an outage uses none up.
//
// A trial's turn is the number of unfinished shards that its participant's earlier trials have.

// PresentTurn is that of the lanes of one width. A turn in which nobody waits is over,
// so that yesterday's submission does not count against today's.
func PresentTurn(lanes []contest.LaneState, cores int) (turn int64) {
	for _, l := range lanes {
		if l.Cores != cores {
			continue
		}
		if slices.Contains(l.Ready, contest.LiveShard) {
			return l.Turn
		}
		turn = l.Turn + 1
	}
	return turn
}

// Turn is that of a participant's new submission. Last is the turn of their previous one, if they have any.
func Turn(present int64, last *int64) int64 {
	if last == nil {
		return present
	}
	return max(present, *last+1)
}

func byTurn(a, b contest.ReadyShard) int {
	switch {
	case a.Turn != b.Turn:
		return cmp.Compare(a.Turn, b.Turn)
	case a.Followed == b.Followed:
		return cmp.Compare(a.ID, b.ID)
	case a.Followed:
		return 1
	}
	return -1
}

// Order sorts shards roughly as they will start: by class, and then by turn.
func Order(a, b contest.ReadyShard) int {
	classes := []contest.ShardClass{contest.TrialShard, contest.LiveShard, contest.RescoreShard}
	return cmp.Or(cmp.Compare(slices.Index(classes, a.Class), slices.Index(classes, b.Class)), byTurn(a, b))
}
