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

func likeness(m contest.MatchedCase) string {
	return fmt.Sprintf("%.0f%% like %s, which %s sent earlier to round %s, with %d fingerprints shared", 100*m.Share(), m.Other, m.OtherParticipant, m.OtherRound, m.Shared)
}

func matchRows(matches []contest.MatchedCase) (rows [][]any) {
	for _, m := range matches {
		rows = append(rows, row(m.Case, likeness(m)))
	}
	return rows
}

// WriteText writes the list for a terminal.
func (l List) WriteText(w io.Writer) error {
	_, err := fmt.Fprintf(w, "Waiting: %s, %s of copies, %s of similar entries, and %d with noise on the host.\n%s\n\n",
		english.Plural(l.Waiting[Suspects], "suspect", ""), english.Plural(l.Waiting[Copied], "group", ""), english.Plural(l.Waiting[Similar], "pair", ""),
		l.Waiting[Noise], strings.TrimSpace(l.Kind.Meaning()+" "+UnreadNote(l.Unread)))
	rows := append([][]any{header}, matchRows(l.Matches)...)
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
	if len(e.Matches) > 0 {
		_ = report.Table(&out, append([][]any{{}, header}, matchRows(e.Matches)...)...)
		fmt.Fprintf(&out, "To see the nearest side by side: graderd review compare %s %s\n", e.Matches[0].Submission, e.Matches[0].Other)
	}
	for _, gap := range e.Gaps {
		fmt.Fprintln(&out, gap)
	}
	for _, rerun := range e.Reruns {
		_ = rerun.WriteText(&out)
	}
	if len(e.Uses) > 0 {
		fmt.Fprintln(&out, "\nThe rules may ban what the source does in these places. They change no score, and honest entries have some of them too.")
	}
	for _, use := range e.Uses {
		fmt.Fprintf(&out, "%q line %d %s: %s\n", use.File, use.Line, use.What(), use.Name)
	}
	if e.MoreUses > 0 {
		fmt.Fprintf(&out, "There are %d more such places.\n", e.MoreUses)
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

// WriteText writes each part's two passages, one below the other.
func (s SideBySide) WriteText(w io.Writer) error {
	var out strings.Builder
	for _, side := range []Side{s.Submission, s.Other} {
		fmt.Fprintf(&out, "%s by %s in round %s, sent %s UTC.\n", side.ID, side.Participant, side.Round, side.SubmittedAt.UTC().Format(time.DateTime))
	}
	fmt.Fprintln(&out, s.Summary())
	write := func(id string, p Passage) {
		fmt.Fprintf(&out, "%s, %q:\n", id, p.File)
		for i, line := range p.Lines {
			fmt.Fprintf(&out, "%5d  %s\n", p.FirstLine+i, line)
		}
	}
	for i, part := range s.Parts {
		fmt.Fprintf(&out, "\nPart %d\n", i+1)
		write(s.Submission.ID, part.Submission)
		write(s.Other.ID, part.Other)
	}
	_, err := io.WriteString(w, report.Plain(out.String()))
	return err
}

// WriteText writes what has come of it so far.
func (r Rerun) WriteText(w io.Writer) error {
	_, err := fmt.Fprintf(w, "Rerun %d of %s in round %s. %s\n", r.ID, r.Submission, r.Round, r.Message)
	if err != nil || len(r.Differing) == 0 {
		return err
	}
	rows := [][]any{{"MLP", "FIRST", "AGAIN", "LARGEST DIFFERENCE"}}
	for _, d := range r.Differing {
		rows = append(rows, []any{d.MLP, d.FirstReason, d.Reason, report.Rough(d.Largest)})
	}
	return report.Table(w, rows...)
}
