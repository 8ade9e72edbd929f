package similar

import (
	"slices"
	"strings"

	"graderd/internal/contest"
)

// placesTried bounds the work on code that repeats itself.
const placesTried = 16

// A Passage is some lines of a file.
type Passage struct {
	File      string
	FirstLine int
	Text      string
}

// A Part is a passage of each of two entries, with the same tokens.
type Part struct {
	A, B Passage
	// Weight counts its fingerprints that are not common.
	Weight int
}

// An Alignment is what two entries have in common.
type Alignment struct {
	contest.Overlap
	Parts []Part // the weightiest first
	// CommonParts counts those that are left out for being common code, and MoreParts those beyond the limit.
	CommonParts, MoreParts int
}

// A run is grams in a row that two entries share.
type run struct{ a, b, length, weight int }

// Align finds the parts of a that are in b, and gives at most so many.
func Align(a, b Code, common Prints, mostParts int) (result Alignment) {
	mine, theirs := a.grams(), b.grams()
	own, other := slices.DeleteFunc(printsOf(mine), common.has), slices.DeleteFunc(printsOf(theirs), common.has)
	result.Overlap = contest.Overlap{Shared: own.countIn(other), Size: len(own), OtherSize: len(other)}

	runs := findRuns(mine, theirs)
	for i, r := range runs {
		for _, g := range mine[r.a : r.a+r.length] {
			if g.isPrint && own.has(g.print()) && other.has(g.print()) {
				runs[i].weight++
			}
		}
	}
	slices.SortStableFunc(runs, func(x, y run) int { return y.weight - x.weight })
	for _, r := range runs {
		switch {
		case r.weight == 0:
			if slices.ContainsFunc(mine[r.a:r.a+r.length], func(g gram) bool { return common.has(g.print()) }) {
				result.CommonParts++
			}
		case len(result.Parts) == mostParts:
			result.MoreParts++
		default:
			result.Parts = append(result.Parts, Part{a.passage(mine[r.a : r.a+r.length]), b.passage(theirs[r.b : r.b+r.length]), r.weight})
		}
	}
	return result
}

// findRuns takes the longest run at each gram of a, and goes on after it.
func findRuns(a, b []gram) (runs []run) {
	places := map[uint32][]int{}
	for i, g := range b {
		if len(places[g.hash]) < placesTried {
			places[g.hash] = append(places[g.hash], i)
		}
	}
	for i := 0; i < len(a); {
		best := run{a: i}
		for _, j := range places[a[i].hash] {
			if length := runLength(a[i:], b[j:]); length > best.length {
				best.b, best.length = j, length
			}
		}
		if best.length > 0 {
			runs = append(runs, best)
		}
		i += max(1, best.length)
	}
	return runs
}

// runLength stops at the end of a function, where the grams' tokens leave a gap.
func runLength(a, b []gram) (n int) {
	for n < min(len(a), len(b)) && a[n].hash == b[n].hash && int(a[n].first-a[0].first) == n && int(b[n].first-b[0].first) == n {
		n++
	}
	return n
}

func (c Code) passage(grams []gram) Passage {
	first, last := c.tokens[grams[0].first], c.tokens[grams[len(grams)-1].first+gramTokens-1]
	file := c.files[first.file]
	from := strings.LastIndexByte(file.Text[:first.offset], '\n') + 1
	rest, _, _ := strings.Cut(file.Text[last.offset:], "\n")
	return Passage{file.Name, int(first.line), file.Text[from : int(last.offset)+len(rest)]}
}
