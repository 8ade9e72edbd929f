package deadline

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"graderd/internal/contest"
)

// work is what the query UnfinishedWork would give.
func (f *fleet) work() (all []contest.Work) {
	var roundPace *float64
	if n := len(f.lastPaces); n > 0 {
		roundPace = new(stat.Mean(f.lastPaces[max(0, n-100):], nil))
	}
	for _, s := range f.unfinished {
		w := contest.Work{
			Grading: s.ID, Participant: s.team.id, Class: contest.LiveShard, Turn: s.turn, Followed: s.shards[0].Followed, Cores: 1, ShardSize: shardSize,
			Sealed: f.Sealed * shardSize, TeamPace: s.team.lastPace, RoundPace: roundPace, WallLimit: 120,
		}
		for _, h := range s.shards[:f.Public] {
			if h.done {
				w.Pace = new(h.took.Seconds() / shardSize)
				continue
			}
			w.Public += shardSize
			if !h.claimed.IsZero() {
				w.Elapsed += f.now.Sub(h.claimed).Seconds()
			}
		}
		if w.Pace != nil || w.TeamPace != nil {
			w.Memory = s.team.memory
		}
		all = append(all, w)
	}
	return all
}

func (f *fleet) hostStates() (all []contest.HostState) {
	for _, h := range f.hosts {
		all = append(all, contest.HostState{Host: h.Host, Alive: true})
	}
	return all
}

// Quantile is of the seconds that some submissions waited.
func Quantile(p float64, all []*Submission) float64 {
	var waits []float64
	for _, s := range all {
		waits = append(waits, s.Wait())
	}
	slices.Sort(waits)
	return stat.Quantile(p, stat.Empirical, waits, nil)
}

// Span is the seconds from the first submission to the last result.
func Span(all []*Submission) float64 {
	last := slices.MaxFunc(all, func(a, b *Submission) int { return a.Ended.Compare(b.Ended) })
	return last.Ended.Sub(all[0].Sent).Seconds()
}
