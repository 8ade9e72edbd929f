package report

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
)

// Plain shows control and formatting characters as escapes, so that users' text cannot steer a
// terminal or reorder a line. Newlines and tabs stay.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Table writes aligned rows of plain one-line cells.
func Table(w io.Writer, rows ...[]any) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\n", `\n`, "\t", " ")
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine.Replace(Plain(fmt.Sprint(cell)))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// Cell keeps a text from being taken for a formula by a spreadsheet.
func Cell(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(trimmed)[0]) {
		return "'" + Plain(text)
	}
	return Plain(text)
}

// WriteText writes the report for a terminal: the headline figures, what failed, and where the residual time went.
func (r Report) WriteText(w io.Writer) error {
	var out strings.Builder
	_ = Table(&out, r.headline()...) // a Builder takes every write
	if f := r.Failure; f != nil {
		out.WriteString("\n")
		_ = Table(&out, []any{f.Message})
		section(&out, "Flagged", f.Flag)
		section(&out, "Traceback", f.Traceback)
		section(&out, "Output", Screen(f.Output))
	}
	if r.Results != nil {
		r.Results.writeFailures(&out)
		r.Results.writeProfile(&out)
	}
	if len(r.GuardsOff) > 0 {
		fmt.Fprintf(&out, "\nThis ran without the sandbox, so these guards were off:\n  - %s\n", strings.Join(r.GuardsOff, "\n  - "))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r Report) headline() (rows [][]any) {
	if s := r.Submission; s != nil {
		rows = append(rows, []any{"Submission", fmt.Sprintf("%s by %s, in round %s", s.Label(), s.Participant, s.Round)})
		if s.Description != "" {
			rows = append(rows, []any{"Description", s.Description})
		}
		switch {
		case r.PromotedTo != "":
			rows = append(rows, []any{"Trial", fmt.Sprintf("It is not ranked. It was submitted for real as %s.", r.PromotedTo)})
		case s.Trial:
			rows = append(rows, []any{"Trial", fmt.Sprintf("It is not ranked. `graderd promote %s` submits it for real.", s.ID)})
		}
	}
	rows = append(rows, []any{"Rules", fmt.Sprintf("%s (flopscope %s, Python %s)", r.Rules.Name, r.Rules.Flopscope, rulebook.Explicit(r.Rules).Python)})
	switch {
	case r.Failure != nil:
		rows = append(rows, []any{"Status", "Failed: " + r.Failure.Reason})
		if s := r.Submission; s != nil && s.Exclusion() != "" {
			rows = append(rows, []any{"", r.Submission.Message})
		}
	case r.Submission != nil:
		rows = append(rows, []any{"Status", r.Submission.Message})
	default:
		reasons := map[contest.Reason]int{}
		for _, mlp := range r.Results.MLPs {
			reasons[mlp.Reason]++
		}
		rows = append(rows, []any{"Status", "Graded: " + countFailures(reasons, "MLP") + "."})
	}
	if r.Ahead != nil {
		rows = append(rows, []any{"Ahead of it", english.Plural(*r.Ahead, "grading", "")})
	}
	if r.Forecast != nil {
		rows = append(rows, []any{"Forecast", r.Forecast.String()})
	}
	if results := r.Results; results != nil {
		rows = append(rows,
			[]any{"Score", fmt.Sprintf("%.6g (lower is better)", results.Score)},
			[]any{"Final-layer MSE", fmt.Sprintf("%.6g", results.FinalMSE)},
			[]any{"Multiplier", fmt.Sprintf("%.4g", results.Multiplier)},
			[]any{"Compute per MLP", fmt.Sprintf("%s FLOPs, %.3g%% of the budget", humanize.Commaf(math.Trunc(results.Compute)), 100*results.Utilization)})
		for _, fact := range results.Times(r.Rules) {
			rows = append(rows, []any{fact.Name, fact.Text})
		}
	}
	return rows
}

func (r *Results) writeFailures(out *strings.Builder) {
	rows := [][]any{{"MLP", "NAME", "REASON", "MESSAGE"}}
	var traced *MLP
	for _, mlp := range r.MLPs {
		if mlp.Reason != contest.OK {
			rows = append(rows, []any{mlp.Index, mlp.Name, mlp.Reason, mlp.Message})
		}
		if traced == nil && mlp.Reason == contest.Raised {
			traced = &mlp
		}
	}
	for _, mlp := range r.MLPs {
		if len(mlp.Warnings) > 0 {
			rows = append(rows, []any{mlp.Index, mlp.Name, "ok, but close", strings.Join(mlp.Warnings, "; ")})
		}
		if mlp.Audit != nil && mlp.Audit.Flag != "" {
			rows = append(rows, []any{mlp.Index, mlp.Name, "flagged", mlp.Audit.Flag})
		}
	}
	if len(rows) > 1 {
		out.WriteString("\n")
		_ = Table(out, rows...)
	}
	for _, warning := range r.Warnings {
		section(out, "Warning", warning)
	}
	for _, caught := range r.CaughtErrors() {
		section(out, fmt.Sprintf("Note on %d of %s", len(caught.MLPs), MLPs(len(r.MLPs))), caught.Note)
	}
	if traced != nil {
		section(out, fmt.Sprintf("Traceback of MLP %d", traced.Index), *traced.Traceback)
	}
}

// section indents users' lines, so that they cannot pass for the report's own.
func section(out *strings.Builder, title, text string) {
	if text = strings.TrimRight(Plain(text), "\n"); text != "" {
		fmt.Fprintf(out, "\n%s:\n  | %s\n", title, strings.ReplaceAll(text, "\n", "\n  | "))
	}
}
