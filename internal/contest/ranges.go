package contest

import (
	"fmt"
	"strconv"
	"strings"
)

// A Row is an MLP's place in a dataset.
type Row struct {
	Split string
	Index int
}

// ParseIndexes reads "7" or "0-49", which includes 49.
func ParseIndexes(text string) (first, last int, ok bool) {
	from, to, several := strings.Cut(text, "-")
	if !several {
		to = from
	}
	a, errFirst := strconv.ParseUint(from, 10, 31)
	b, errLast := strconv.ParseUint(to, 10, 31)
	return int(a), int(b), errFirst == nil && errLast == nil && a <= b
}

// Rows lists where the part's MLPs are in its dataset, in the suite's order.
func (p Part) Rows() (rows []Row) {
	for _, text := range p.Ranges {
		split, indexes, _ := strings.Cut(text, ":")
		for index, last, ok := ParseIndexes(indexes); ok && index <= last; index++ {
			rows = append(rows, Row{split, index})
		}
	}
	return rows
}

// Ranges is the inverse of Rows.
func Ranges(rows []Row) (ranges []string) {
	for len(rows) > 0 {
		first, n := rows[0], 1
		for n < len(rows) && rows[n] == (Row{first.Split, first.Index + n}) {
			n++
		}
		ranges, rows = append(ranges, fmt.Sprintf("%s:%d-%d", first.Split, first.Index, first.Index+n-1)), rows[n:]
	}
	return ranges
}

// Positions numbers the public MLPs, or the sealed ones.
func (r Round) Positions(sealed bool) []int {
	if sealed {
		return Span{First: r.FirstSealed(), Count: r.Sealed.Count}.Positions(r.Sealed.Dropped)
	}
	return Span{Count: r.Public.Count}.Positions(r.Public.Dropped)
}

// Part is the public part, or the sealed one.
func (r *Round) Part(sealed bool) *Part {
	if sealed {
		return &r.Sealed
	}
	return &r.Public
}
