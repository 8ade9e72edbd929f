package review

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/report"
)

func row(c contest.Case, note string) []any {
	var rank any = "-"
	if c.Rank != nil {
		rank = *c.Rank
	}
	if c.Disqualification != nil {
		note = "(disqualified) " + note
	} else if c.Clearance != nil {
		note = "(cleared) " + note
	}
	return []any{rank, c.Submission, c.Participant, c.Round, c.SubmittedAt.UTC().Format(time.DateTime), note}
}

var header = []any{"RANK", "SUBMISSION", "PARTICIPANT", "ROUND", "SENT (UTC)", "NOTE"}

func (g Group) rows() (rows [][]any) {
	for _, m := range g.Members {
		note := fmt.Sprintf("the earliest, of %d teams", g.Teams)
		if m.Like != "" {
			note = m.Because + " to " + m.Like
		}
		rows = append(rows, row(m.Case, note))
	}
	return rows
}

// WriteText writes the list for a terminal.
func (l List) WriteText(w io.Writer) error {
	_, err := fmt.Fprintf(w, "Waiting: %s, %s of copies, and %d with noise on the host.\n%s\n\n",
		english.Plural(l.Waiting[Suspects], "suspect", ""), english.Plural(l.Waiting[Copied], "group", ""), l.Waiting[Noise], l.Kind.Meaning())
	rows := [][]any{header}
	for _, c := range l.Cases {
		rows = append(rows, row(c, c.Note))
	}
	for _, g := range l.Groups {
		rows = append(rows, g.rows()...)
	}
	return cmp.Or(err, report.Table(w, rows...))
}

// WriteText writes the evidence for a terminal, with the source as plain text.
func (e Evidence) WriteText(w io.Writer) error {
	var out strings.Builder
	s := e.Report.Submission
	fmt.Fprintf(&out, "Submission %s by %s in round %s. %s\n", s.ID, s.Participant, s.Round, s.Message)
	if e.Clearance != nil {
		fmt.Fprintf(&out, "%s cleared it: %s\n", e.Clearance.Who, cmp.Or(e.Clearance.Why, "-"))
	}
	for _, finding := range e.Findings {
		title := finding.Title()
		if finding.Cleared {
			title += " (cleared)"
		}
		fmt.Fprintf(&out, "%s:\n  %s.\n", title, strings.Join(finding.Texts, ".\n  "))
		if !finding.Cleared {
			fmt.Fprintf(&out, "  To clear just this: graderd review clear %s --findings %s\n", s.ID, finding.ID)
		}
	}
	if e.Copies != nil {
		_ = report.Table(&out, append([][]any{{}, header}, e.Copies.rows()...)...) // a Builder takes every write
	}
	for _, file := range e.Files {
		fmt.Fprintf(&out, "\n%q, %d bytes\n", file.Name, file.Size)
		for i, line := range file.Lines {
			fmt.Fprintf(&out, "%5d  %s\n", i+1, line)
		}
	}
	_, err := io.WriteString(w, report.Plain(out.String()))
	return err
}
