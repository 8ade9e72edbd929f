package input

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
)

const shownProblems = 20

// Problems gathers a sheet's, so that an admin can mend many rows in one go.
type Problems struct {
	count int
	shown []string
}

// Add passes over a nil error.
func (p *Problems) Add(line int, err error) {
	if err == nil {
		return
	}
	if p.count++; p.count <= shownProblems {
		p.shown = append(p.shown, fmt.Sprintf("line %d: %v", line, err))
	}
}

// Refusal lists them after what follows from them. It is nil if there are none.
func (p *Problems) Refusal(consequence string) error {
	if p.count == 0 {
		return nil
	}
	lines := strings.Join(p.shown, "\n  ")
	if p.count > shownProblems {
		lines += fmt.Sprintf("\n  and %d more", p.count-shownProblems)
	}
	return contest.Refuse("%s, as %s mending:\n  %s", consequence, english.Plural(p.count, "row needs", "rows need"), lines)
}
