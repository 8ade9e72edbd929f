package report

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
)

// Grants says in words what a participant has been granted.
func Grants(grants []contest.Grant) string {
	var all []string
	for _, g := range grants {
		var has []string
		if g.Submissions > 0 {
			has = append(has, english.Plural(g.Submissions, "further submission", ""))
		}
		if g.Until != nil {
			has = append(has, "time until "+contest.Moment(*g.Until))
		}
		all = append(all, cmp.Or(strings.Join(has, " and "), "nothing further")+" in round "+g.Round)
	}
	return strings.Join(all, "; ")
}

// TeamNotes says in a few words what sets a participant apart.
func TeamNotes(p contest.Participant) (notes []string) {
	if p.Banned {
		notes = append(notes, "banned")
	}
	if !p.Prize {
		notes = append(notes, "not eligible for a prize")
	}
	if len(p.Grants) > 0 {
		notes = append(notes, Grants(p.Grants))
	}
	return append(notes, p.Warnings...)
}
