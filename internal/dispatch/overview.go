package dispatch

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
)

// OverviewRows bounds each list of an Overview, so that it stays quick on a long queue.
const OverviewRows = 100

// An Overview is the queue as an operator needs to see it.
type Overview struct {
	contest.Load
	Running []Item `json:"running"`
	Waiting []Item `json:"waiting"` // each grading's next shard, in order
	Parked  []Item `json:"parked"`
	Flagged []Item `json:"flagged"`         // latest first, of those that no admin has dealt with
	Updates []Item `json:"aicrowd_updates"` // that have failed so far
}

// An Item is one line of an Overview.
type Item struct {
	contest.QueueItem
	MLPs string `json:"mlps"`
	Note string `json:"note"` // where it runs, or why it does not
}

// Describe makes the Item of a shard.
func (hosts Hosts) Describe(s contest.ListedShard) Item {
	last := s.Positions(s.Dropped)[s.Count-1]
	return Item{s.QueueItem, fmt.Sprintf("%d-%d", s.First, last), hosts.note(s)}
}

func (hosts Hosts) note(s contest.ListedShard) string {
	own := hosts.Slots(contest.Lane{Cores: s.Cores, Sealed: s.Sealed})
	other := hosts.Slots(contest.Lane{Cores: s.Cores, Sealed: !s.Sealed})
	switch {
	case s.State == contest.ShardRunning:
		return fmt.Sprintf("on %s, attempt %d, %d of %d done", s.Host, s.Attempt, s.Progress, s.Count)
	case s.State == contest.ShardParked:
		return s.Cause
	case own+other == 0:
		return "no host that takes work has " + english.Plural(s.Cores, "core", "")
	case own == 0 && s.Sealed:
		return "no host that takes work runs sealed MLPs"
	case own == 0:
		return "no host that takes work runs public MLPs"
	case s.Pause > 0:
		return fmt.Sprintf("tries again in %.0f s, after: %s", math.Ceil(s.Pause.Seconds()), s.Cause)
	case s.Class == contest.RescoreShard:
		return "a re-score or an import, behind live submissions"
	}
	return "waits for its turn"
}
