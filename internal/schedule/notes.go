package schedule

import (
	"fmt"
	"math"
	"strings"

	"graderd/internal/contest"
)

// A Shard is what an operator needs to know of one that is not done.
type Shard struct {
	State               contest.ShardState
	First, Count, Cores int
	Dropped             []int
	Sealed, Live        bool
	Host, Cause         string
	Attempt, Progress   int
	Pause               float64 // seconds until it may be tried again
}

// MLPs names the shard's MLPs.
func (s Shard) MLPs() string {
	return fmt.Sprintf("%d-%d", s.First, contest.Span{First: s.First, Count: s.Count}.Positions(s.Dropped)[s.Count-1])
}

// Note says where a shard runs, or why it does not.
func (s Shard) Note(hosts Hosts) string {
	switch {
	case s.State == contest.ShardRunning:
		return fmt.Sprintf("on %s, attempt %d, %d of %d done", s.Host, s.Attempt, s.Progress, s.Count)
	case s.State == contest.ShardParked:
		return s.Cause
	case hosts.Slots(s.Cores, false)+hosts.Slots(s.Cores, true) == 0:
		return fmt.Sprintf("no host that takes work has %d core(s)", s.Cores)
	case hosts.Slots(s.Cores, s.Sealed) == 0 && s.Sealed:
		return "no host that takes work runs sealed MLPs"
	case hosts.Slots(s.Cores, s.Sealed) == 0:
		return "no host that takes work runs public MLPs"
	case s.Pause > 0:
		return fmt.Sprintf("tries again in %.0f s, after: %s", math.Ceil(s.Pause), s.Cause)
	case s.State == contest.ShardOffered:
		return "next for a free slot"
	case !s.Live:
		return "a re-score or an import, behind live submissions"
	}
	return "waits for its turn"
}

// Flags are those of a grading's first flagged MLP, and of its failure. It may have only one of them.
type Flags struct {
	Position     *int
	MLP, Failure string
}

// Describe says where the flags were raised, and why.
func (f Flags) Describe() (where, note string) {
	where, note = "setup", f.MLP
	if f.Position != nil {
		where = fmt.Sprint(*f.Position)
	}
	if f.Failure != "" {
		note = strings.TrimPrefix(note+"; failed as a whole: "+f.Failure, "; ")
	}
	return where, note
}

// A FailedUpdate is one that AIcrowd has not taken.
type FailedUpdate struct {
	Parked bool
	Cause  string
}

// Describe says what has become of the update. It concerns no MLP.
func (u FailedUpdate) Describe() (where, note string) {
	if u.Parked {
		return "", "parked: " + u.Cause
	}
	return "", "trying again: " + u.Cause
}

// Silent is the cause of a fault when a lease runs out.
func Silent(host string) string { return fmt.Sprintf("host %s stopped answering", host) }

// Untried is the cause with which a participant's waiting shards are parked, once so many of their entries did not fit.
func Untried(oversized int) string {
	return fmt.Sprintf("not tried, as %d of the participant's submissions did not fit the host", oversized)
}
