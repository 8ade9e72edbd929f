package similar

import (
	"context"
	"math"
	"slices"
)

// A posting says that an entry has a fingerprint. They sort by fingerprint, and then by entry.
type posting uint64

// everyone stands for the entries that have common code.
const everyone = math.MaxUint32

func post(fingerprint, entry uint32) posting { return posting(fingerprint)<<32 | posting(entry) }
func (p posting) print() uint32              { return uint32(p >> 32) }
func (p posting) entry() uint32              { return uint32(p) }

// An index has the fingerprints that several teams share, with each team's first entry that had them.
// So neither a team's many versions nor a public entry's many heirs make its lists long.
type index struct {
	byPrefix [1 << 16][]posting
	common   Prints
}

// mostSharers is how many teams may share some code before it counts as common, in a contest of so many.
func mostSharers(teams int) int { return min(max(teams/10, 4), 10) }

// newIndex sorts a slice of the fingerprints' range at a time, so that it needs little memory beside the entries.
func newIndex(ctx context.Context, entries []Entry, public Prints) (*index, error) {
	teams := map[int64]bool{}
	for _, e := range entries {
		teams[e.Team] = true
	}
	x := &index{common: slices.Clone(public)}
	next := make([]int, len(entries))
	var postings []posting
	for top := range uint32(256) {
		postings = postings[:0]
		for i, e := range entries {
			for ; next[i] < len(e.Prints) && e.Prints[next[i]]>>24 == top; next[i]++ {
				postings = append(postings, post(e.Prints[next[i]], uint32(i)))
			}
		}
		slices.Sort(postings)
		x.add(postings, entries, mostSharers(len(teams)))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	x.common = setOf(x.common)
	for _, fingerprint := range x.common {
		list := &x.byPrefix[fingerprint>>16]
		at, _ := slices.BinarySearch(*list, post(fingerprint, everyone))
		*list = slices.Insert(*list, at, post(fingerprint, everyone))
	}
	return x, nil
}

func (x *index) add(postings []posting, entries []Entry, mostTeams int) {
	var firsts []posting
	for len(postings) > 0 {
		fingerprint := postings[0].print()
		firsts = firsts[:0]
		for ; len(postings) > 0 && postings[0].print() == fingerprint; postings = postings[1:] {
			sameTeam := func(p posting) bool { return entries[p.entry()].Team == entries[postings[0].entry()].Team }
			if len(firsts) <= mostTeams && !slices.ContainsFunc(firsts, sameTeam) {
				firsts = append(firsts, postings[0])
			}
		}
		switch {
		case len(firsts) > mostTeams:
			x.common = append(x.common, fingerprint)
		case len(firsts) > 1:
			x.byPrefix[fingerprint>>16] = append(x.byPrefix[fingerprint>>16], firsts...)
		}
	}
}

// holders lists the teams' first entries with a fingerprint, earliest first. It has none if only one team has it.
func (x *index) holders(fingerprint uint32) (firsts []posting, common bool) {
	list := x.byPrefix[fingerprint>>16]
	from, _ := slices.BinarySearch(list, post(fingerprint, 0))
	to := from
	for to < len(list) && list[to].print() == fingerprint {
		to++
	}
	return list[from:to], to > from && list[to-1].entry() == everyone
}
