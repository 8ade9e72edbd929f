package similar

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"graderd/internal/contest"
)

// Two entries match if they share fewestShared fingerprints and that is leastShare of the smaller, or if they share manyShared.
// A fingerprint stands for about half a line.
const (
	fewestShared = 12
	leastShare   = 0.4
	manyShared   = 200
)

const (
	// mostMatches is how many other teams an entry is matched with.
	mostMatches = 3
	// latestTried is how many of a team's latest versions are tried, of those that brought something which an entry shares.
	latestTried = 4
)

// An Entry is a submission as Compare needs it.
type Entry struct {
	Team   int64
	Prints Prints
}

func telling(o contest.Overlap) bool {
	return o.Shared >= manyShared || o.Shared >= fewestShared && o.Share() >= leastShare
}

// A Match says that an entry has code which the team of an earlier one had first. Both are places in the list of entries.
type Match struct {
	Entry, Other int
	contest.Overlap
}

func nearestFirst(a, b Match) int {
	return cmp.Or(b.Shared-a.Shared, a.OtherSize-b.OtherSize, a.Other-b.Other)
}

// Compare takes entries in the order of their sending. It also gives the common code, which is what is public and what many teams share.
func Compare(ctx context.Context, entries []Entry, public Prints) (matches []Match, common Prints, err error) {
	x, err := newIndex(ctx, entries, public)
	if err != nil {
		return nil, nil, err
	}
	c := comparer{entries: entries, index: x, sizes: make([]int, len(entries)), brought: make([]int, len(entries))}
	for i := range entries {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		matches = append(matches, c.matchesOf(i)...)
	}
	return matches, x.common, nil
}

type comparer struct {
	entries []Entry
	index   *index
	sizes   []int
	// These are of the entry at hand: its fingerprints that are not common, and how many of them each entry brought to its team.
	own     Prints
	brought []int
}

// A lead is another team's entries that brought it some fingerprints before the entry's team had them.
type lead struct {
	entries []int
	taken   int
}

func (c *comparer) matchesOf(entry int) (matches []Match) {
	sources := c.trace(entry)
	c.sizes[entry] = len(c.own)
	leads := c.leads(sources)
	for _, l := range leads[:min(len(leads), mostMatches)] {
		m := c.nearest(entry, l)
		// What the entry's team had first is no sign against it.
		taken := m.Overlap
		taken.Shared = min(m.Shared, l.taken)
		if telling(taken) {
			matches = append(matches, m)
		}
	}
	for _, source := range sources {
		c.brought[source] = 0
	}
	slices.SortFunc(matches, nearestFirst)
	return matches
}

// trace fills own and brought, and lists the entries that brought any, in order.
func (c *comparer) trace(entry int) (sources []int) {
	c.own = c.own[:0]
	for _, fingerprint := range c.entries[entry].Prints {
		firsts, common := c.index.holders(fingerprint)
		if common {
			continue
		}
		c.own = append(c.own, fingerprint)
		for _, first := range firsts {
			source := int(first.entry())
			if c.entries[source].Team == c.entries[entry].Team {
				break
			}
			if c.brought[source] == 0 {
				sources = append(sources, source)
			}
			c.brought[source]++
		}
	}
	slices.Sort(sources)
	return sources
}

// leads has the strongest first.
func (c *comparer) leads(sources []int) []lead {
	byTeam := map[int64]lead{}
	for _, source := range sources {
		l := byTeam[c.entries[source].Team]
		byTeam[c.entries[source].Team] = lead{append(l.entries, source), l.taken + c.brought[source]}
	}
	maps.DeleteFunc(byTeam, func(_ int64, l lead) bool { return l.taken < fewestShared })
	return slices.SortedFunc(maps.Values(byTeam), func(a, b lead) int { return cmp.Or(b.taken-a.taken, a.entries[0]-b.entries[0]) })
}

// nearest tries only a few versions: the one that was copied is the last to have brought something, or else brought the most.
func (c *comparer) nearest(entry int, l lead) Match {
	most := slices.MaxFunc(l.entries, func(a, b int) int { return c.brought[a] - c.brought[b] })
	var tried []Match
	for i, other := range l.entries {
		if other == most || i >= len(l.entries)-latestTried {
			overlap := contest.Overlap{Shared: c.own.countIn(c.entries[other].Prints), Size: len(c.own), OtherSize: c.sizes[other]}
			tried = append(tried, Match{entry, other, overlap})
		}
	}
	return slices.MinFunc(tried, nearestFirst)
}
