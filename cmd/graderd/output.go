package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"graderd/internal/contest"
	"graderd/internal/report"
)

// A format is how a command prints its result.
type format struct{ json, csv bool }

func (f *format) offerJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&f.json, "json", false, "print JSON, for scripts")
	return command
}

func (f *format) offerCSV(command *cobra.Command) *cobra.Command {
	f.offerJSON(command).Flags().BoolVar(&f.csv, "csv", false, "print CSV, for spreadsheets")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}

// print writes v as JSON if that was asked for, and otherwise calls text.
func (f *format) print(v any, text func(io.Writer) error) error {
	if f.json {
		return report.JSON(os.Stdout, v)
	}
	return text(os.Stdout)
}

// A sheet is a result that has all three forms.
type sheet interface {
	WriteText(io.Writer) error
	WriteCSV(io.Writer) error
}

func (f *format) printSheet(s sheet) error {
	if f.csv {
		return s.WriteCSV(os.Stdout)
	}
	return f.print(s, s.WriteText)
}

// printReport also sets the exit status of a submission that has ended without a score.
func (f *format) printReport(r report.Report) error {
	err := f.print(r, r.WriteText)
	if err == nil && (r.Status == contest.Failed || r.Status == contest.Cancelled) {
		return errFailed
	}
	return err
}

// printList prints items as JSON, or as a table whose header has a tab between columns.
func printList[T any](f format, items []T, header string, row func(T) []any) error {
	return f.print(append([]T{}, items...), func(w io.Writer) error { return writeTable(w, items, header, row) })
}

func writeTable[T any](w io.Writer, items []T, header string, row func(T) []any) error {
	rows := [][]any{{}}
	for title := range strings.SplitSeq(header, "\t") {
		rows[0] = append(rows[0], title)
	}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return report.Table(w, rows...)
}

// say tells a person what has happened, on stderr, so that stdout holds only results.
func say(text string, args ...any) { fmt.Fprintln(os.Stderr, report.Plain(fmt.Sprintf(text, args...))) }

func warn(warnings []string) {
	for _, warning := range warnings {
		say("WARNING: %s", warning)
	}
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05Z") }

func newBar(title string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, progressbar.OptionSetDescription(title), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
}
