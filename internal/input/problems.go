package input

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
)

const shownProblems = 20

// Problems gathers a sheet's, so that an admin can mend many rows in one go.
type Problems struct {
	count int
	shown map[int]error // by line
}

// Add passes over a nil error.
func (p *Problems) Add(line int, err error) {
	if err == nil {
		return
	}
	if p.count++; p.count <= shownProblems {
		if p.shown == nil {
			p.shown = map[int]error{}
		}
		p.shown[line] = err
	}
}

// Refusal lists them after what follows from them. It is nil if there are none.
func (p *Problems) Refusal(consequence string) error {
	if p.count == 0 {
		return nil
	}
	var lines []string
	for _, line := range slices.Sorted(maps.Keys(p.shown)) {
		lines = append(lines, fmt.Sprintf("line %d: %v", line, p.shown[line]))
	}
	if p.count > shownProblems {
		lines = append(lines, fmt.Sprintf("and %d more", p.count-shownProblems))
	}
	return contest.Refuse("%s, as %s mending:\n  %s", consequence, english.Plural(p.count, "row needs", "rows need"), strings.Join(lines, "\n  "))
}
