package dispatch

import (
	"slices"

	"graderd/internal/contest"
)

// Hosts are those that are alive and take work.
type Hosts []contest.Host

// Slots is how many shards of a lane they can run at once.
func (hosts Hosts) Slots(lane contest.Lane) (n int) {
	for _, h := range hosts {
		n += slots(h, lane)
	}
	return n
}

func slots(h contest.Host, lane contest.Lane) int {
	if lane.Sealed && h.MLPs == "public" || !lane.Sealed && h.MLPs == "sealed" {
		return 0
	}
	return h.Cores / lane.Cores
}

// leaveToOthers reports whether another host could run a shard that does not suit the one that asks: its speed is too far from the
// round's, or the shard has just failed on it twice. A host with a flaw of its own is the idle one, and would use up all retries.
// If there is no other, the attempt fails with its cause, which an admin then sees.
func (hosts Hosts) leaveToOthers(r Request, s contest.ReadyShard) bool {
	fits := func(h contest.Host) bool { return contest.SpeedFits(h.Speed, s.ReferenceSpeed) }
	if fits(r.Host) && !slices.Equal(s.FailedOn, []string{r.Host.Name, r.Host.Name}) {
		return false
	}
	return slices.ContainsFunc(hosts, func(h contest.Host) bool { return h.Name != r.Host.Name && slots(h, r.Lane) > 0 && fits(h) })
}
