package report

import (
	"fmt"
	"slices"
	"strings"

	"graderd/internal/contest"
)

// The files of the rows that are no line of the entry's.
const (
	clientRow = "<flopscope>"
	otherRow  = "<other>"
	tasksRow  = "<threads>"
)

const (
	summedLines = 10
	leastRow    = 0.0005 // seconds
)

// profile says where a public MLP's residual time went. The client's share is what the entry's lines and other tasks leave of it.
func profile(r contest.Result) []contest.Line {
	s := r.Measurement.Samples
	if s == nil || r.Sealed {
		return nil
	}
	rows := slices.Clone(s.Lines)
	if s.Unlisted >= leastRow {
		rows = append(rows, otherLines(s.Unlisted))
	}
	residual := r.MeasuredResidual()
	var sampled float64
	for _, row := range rows {
		sampled += row.Seconds
	}
	// Chance can make samples add up to more than the client's clock, which is exact.
	if r.Figures.Decided == contest.ByClient && sampled > residual {
		scaleLines(rows, residual/sampled)
	}
	client := residual - sampled
	// While the main thread waits for them, their time is that line's already.
	if tasks := min(client, r.Measurement.OtherCPU); tasks >= leastRow {
		rows = append(rows, contest.Line{File: tasksRow, Function: "other threads and processes", Seconds: tasks})
		client -= tasks
	}
	rows = append(rows, contest.Line{File: clientRow, Function: "flopscope's client", Seconds: max(0, client)})
	if residual > 0 {
		scaleLines(rows, r.Residual/residual) // as it is billed
	}
	return contest.SumLines(rows)
}

func scaleLines(lines []contest.Line, factor float64) {
	for i := range lines {
		lines[i].Seconds *= factor
	}
}

func otherLines(seconds float64) contest.Line {
	return contest.Line{File: otherRow, Function: "other lines", Seconds: seconds}
}

// A ProfileRow is a line's time, summed over MLPs.
type ProfileRow struct {
	contest.Line
	Place    string // such as "estimator.py:12", or empty for a row that is no line
	Each     float64
	Fraction float64
}

// Profile sums the MLPs' profiles, and keeps the costliest lines.
func (r *Results) Profile() (rows []ProfileRow) {
	var lines, kept []contest.Line
	var mlps, total float64
	for _, mlp := range r.MLPs {
		if len(mlp.Profile) > 0 {
			lines = append(lines, mlp.Profile...)
			mlps++
		}
	}
	for i, line := range contest.SumLines(lines) {
		total += line.Seconds
		if i >= summedLines && line.File != clientRow {
			line = otherLines(line.Seconds)
		}
		kept = append(kept, line)
	}
	for _, line := range contest.SumLines(kept) {
		row := ProfileRow{Line: line, Each: line.Seconds / mlps, Fraction: line.Seconds / total}
		if !slices.Contains([]string{clientRow, otherRow, tasksRow}, line.File) {
			row.Place = fmt.Sprintf("%s:%d", line.File, line.Line)
		}
		if line.Seconds >= leastRow {
			rows = append(rows, row)
		}
	}
	return rows
}

func (r *Results) writeProfile(out *strings.Builder) {
	rows := [][]any{{"IN ALL", "PER MLP", "SHARE", "LINE", "FUNCTION", "SOURCE"}}
	for _, row := range r.Profile() {
		rows = append(rows, []any{fmt.Sprintf("%.3f s", row.Seconds), fmt.Sprintf("%.3f s", row.Each), fmt.Sprintf("%.0f%%", 100*row.Fraction),
			row.Place, row.Function, fmt.Sprintf("%.80s", row.Source)})
	}
	if len(rows) > 1 {
		out.WriteString("\nWhere the residual time went:\n")
		_ = Table(out, rows...)
	}
}
