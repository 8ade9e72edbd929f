package dispatch

import "graderd/internal/contest"

// The first shard of a grading starts with little memory set aside, and says what it needed after one MLP. Until then the others are
// taken to need all that the rulebook allows. So is a shard that was killed for the host's memory, whose grading is then measured anew.

// A Need is what a shard is expected to take of a host's memory.
type Need struct {
	Bytes    int64 // Unknown for the first of its grading
	Measured bool  // or else it is what the rulebook allows
	// KilledAfter is that of the contest.ReadyShard. What so many MLPs needed tells too little.
	KilledAfter *int
}

// NeedOf is a shard's.
func NeedOf(s contest.ReadyShard) Need {
	need := Need{Bytes: Unknown, KilledAfter: s.KilledAfter}
	switch {
	case s.Memory != nil:
		need.Bytes, need.Measured = *s.Memory, true
	case s.LimitWhileMeasured != nil:
		need.Bytes = *s.LimitWhileMeasured
	}
	return need
}

func (m Memory) suits(s contest.ReadyShard) bool {
	need := NeedOf(s)
	switch {
	case need.Bytes <= m.Free:
		return true
	case need.Bytes != Unknown && !need.Measured && need.KilledAfter == nil:
		return false // it will soon be known to need less
	case s.Class == contest.TrialShard:
		return m.TrialMayWait
	}
	return m.MayWait
}
