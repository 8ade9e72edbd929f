package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/people"
	"graderd/internal/report"
	"graderd/store"
)

type importSummary struct {
	Round    string                `json:"round"`
	Rows     int                   `json:"rows"`
	Imported int                   `json:"imported"` // the other rows were there already
	Mended   map[string][]string   `json:"mended"`   // the columns that changed, by id
	Statuses map[contest.State]int `json:"statuses"`
}

func (s importSummary) writeText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Imported %s into %s. Already there: %d. Graded: %d. Failed: %d.",
		english.Plural(s.Imported, "submission", ""), s.Round, s.Rows-s.Imported, s.Statuses[contest.Graded], s.Statuses[contest.Failed])
	if n := s.Statuses[contest.Cancelled]; n > 0 {
		fmt.Fprintf(&text, " Not ranked: %d.", n)
	}
	for _, id := range slices.Sorted(maps.Keys(s.Mended)) {
		fmt.Fprintf(&text, "\nMended %s: %s.", id, strings.Join(s.Mended[id], ", "))
	}
	_, err := fmt.Fprintf(w, "%s\n`graderd round official %s` sets their scores beside the official ones.\n", &text, s.Round)
	return err
}

func (a *app) importCommand() *cobra.Command {
	var (
		round string
		wait  bool
		act   store.Act
		out   format
	)
	spec := usage(api.Import.Endpoint, "import FILE.csv", "graderd import phase1/submissions.csv --round phase1 --wait")
	spec.Summary = "Load and grade the submissions of a round that was graded elsewhere"
	command := a.clientCommand(spec, cobra.ExactArgs(1), func(ctx context.Context, grader client.Client, args []string) error {
		rows, ignored, err := intake.ReadPast(args[0], round, time.Now())
		if len(ignored) > 0 {
			say("These columns are not used: %.300s.", strings.Join(ignored, ", "))
		}
		if err != nil {
			return err
		}
		done := importSummary{Round: round, Rows: len(rows), Mended: map[string][]string{}}
		if err := importRows(ctx, grader, act, rows, &done); err != nil {
			return err
		}
		done.Statuses, err = awaitImport(ctx, grader, round, rows, wait)
		if err != nil {
			return err
		}
		return out.print(done, done.writeText)
	})
	command.Flags().StringVar(&round, "round", "", "the `ROUND` to load them into, which may be closed")
	command.Flags().BoolVar(&wait, "wait", false, "wait until all are graded")
	require(command, "round")
	return audited(out.offerJSON(command), &act)
}

// prepareImport checks what it can before any row is taken: with the database at hand everything, and over HTTP the archives.
func prepareImport(ctx context.Context, grader client.Client, act store.Act, round string, rows []intake.Past) (warnings []string, err error) {
	local := grader.Local
	if local == nil {
		return nil, intake.CheckArchives(rows)
	}
	if err := local.Intake.CheckImport(ctx, round, rows); err != nil {
		return nil, err
	}
	if err := intake.NoteImport(ctx, local.Store, act, round, len(rows)); err != nil {
		return nil, err
	}
	var names []string
	for _, row := range rows {
		names = append(names, row.Participant)
	}
	slices.Sort(names)
	return people.Lookalikes(ctx, local.Store, slices.Compact(names)...)
}

func importRows(ctx context.Context, grader client.Client, act store.Act, rows []intake.Past, done *importSummary) error {
	warnings, err := prepareImport(ctx, grader, act, done.Round, rows)
	if err != nil {
		return err
	}
	bar := newBar("Importing", len(rows))
	defer bar.Close()
	for taken, row := range rows {
		receipt, err := importRow(ctx, grader, act, row)
		if err != nil {
			return fmt.Errorf("the import stopped at line %d, with %d of %d rows taken; repeat it to go on: %w", row.Line, taken, len(rows), err)
		}
		if receipt.New {
			done.Imported++
		}
		if len(receipt.Mended) > 0 {
			done.Mended[row.ID] = receipt.Mended
		}
		warnings = append(warnings, receipt.Warnings...)
		_ = bar.Add(1)
	}
	slices.Sort(warnings)
	warn(slices.Compact(warnings))
	return nil
}

func importRow(ctx context.Context, grader client.Client, act store.Act, row intake.Past) (receipt api.ImportReceipt, err error) {
	if grader.Local != nil {
		receipt.Imported, err = grader.Local.Intake.Import(ctx, act, row.Submission, row.Packed())
		return receipt, err
	}
	request := api.ImportRequest{
		ID: row.ID, Participant: row.Participant, SubmittedAt: row.SubmittedAt.Format(time.RFC3339Nano), Why: act.Why,
		OfficialStatus: cell(row.Marks.Failed, "failed", "graded"), Late: cell(row.Marks.Late, "yes", "no"), Nominated: cell(row.Marks.Nominated, "yes", "no"),
	}
	request.Round = row.Round
	if row.OfficialScore != nil {
		request.OfficialScore = fmt.Sprint(*row.OfficialScore)
	}
	request.Archive, err = pack(row.Path)
	if err != nil {
		return receipt, err
	}
	return client.Call(ctx, grader, api.Import, request)
}

func cell(mark *bool, yes, no string) string {
	switch {
	case mark == nil:
		return ""
	case *mark:
		return yes
	}
	return no
}

func awaitImport(ctx context.Context, grader client.Client, round string, rows []intake.Past, wait bool) (states map[contest.State]int, err error) {
	bar := newBar("Grading", len(rows))
	defer bar.Close()
	err = poll(ctx, grader, func() (bool, error) {
		states, err = countImported(ctx, grader, round, rows)
		if err != nil || !wait {
			return err == nil, err
		}
		// A row may move between two pages while they are read, and is then counted in no state.
		left := len(rows) - states[contest.Graded] - states[contest.Failed] - states[contest.Cancelled] - states[contest.Parked]
		_ = bar.Set(len(rows) - left)
		if left == 0 && states[contest.Parked] > 0 {
			return true, fmt.Errorf("%s parked; `graderd queue` says why", english.Plural(states[contest.Parked], "grading is", "gradings are"))
		}
		return left == 0, nil
	})
	return states, err
}

// countImported counts, by status, those of the rows that the round has.
func countImported(ctx context.Context, grader client.Client, round string, rows []intake.Past) (map[contest.State]int, error) {
	official, err := officialScores(ctx, grader, api.OfficialRequest{RoundName: api.RoundName{Round: round}})
	statuses := map[string]contest.State{}
	for _, row := range official.Rows {
		statuses[row.ID] = row.Status
	}
	counts := map[contest.State]int{}
	for _, row := range rows {
		if status, found := statuses[row.ID]; found {
			counts[status]++
		}
	}
	return counts, err
}

func officialScores(ctx context.Context, grader client.Client, request api.OfficialRequest) (report.Official, error) {
	all := report.Official{Round: request.Round, Rows: []report.OfficialRow{}}
	err := client.Pages(ctx, grader, api.ListOfficial, request, api.Everything, func(page api.OfficialScores) { all.Rows = append(all.Rows, page.Items...) })
	return all, err
}

func (a *app) officialCommand() *cobra.Command {
	var request api.OfficialRequest
	var out format
	spec := usage(api.ListOfficial.Endpoint, "official NAME", "graderd round official phase1 --csv > differences.csv")
	return out.offerCSV(a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		official, err := officialScores(ctx, grader, request)
		if err != nil {
			return err
		}
		return out.printSheet(official)
	}))
}
