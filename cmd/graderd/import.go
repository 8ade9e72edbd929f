package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/store"
)

type importSummary struct {
	Round    string                `json:"round"`
	Rows     int                   `json:"rows"`
	Imported int                   `json:"imported"` // the other rows were there already
	Statuses map[contest.State]int `json:"statuses"`
}

func (s importSummary) writeText(w io.Writer) error {
	_, err := fmt.Fprintf(w, "Imported %s into %s. Already there: %d. Graded: %d. Failed: %d.\n`graderd round official %[2]s` sets their scores beside the official ones.\n",
		english.Plural(s.Imported, "submission", ""), s.Round, s.Rows-s.Imported, s.Statuses[contest.Graded], s.Statuses[contest.Failed])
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
		done := importSummary{Round: round, Rows: len(rows)}
		done.Imported, err = importRows(ctx, grader, act, round, rows)
		if err != nil {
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

// importRows returns how many were new. With the database at hand, every row is checked before any is taken.
// Over HTTP only the archives can be, and the grader tells row by row whether an id is taken.
func importRows(ctx context.Context, grader client.Client, act store.Act, round string, rows []intake.Past) (int, error) {
	bar := newBar("Importing", len(rows))
	defer bar.Close()
	if grader.Local != nil {
		return grader.Local.Intake.Import(ctx, act, round, rows, func() { _ = bar.Add(1) })
	}
	if err := intake.CheckArchives(rows); err != nil {
		return 0, err
	}
	before, err := countImported(ctx, grader, round, rows)
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		if err := importRow(ctx, grader, act.Why, row); err != nil {
			return 0, fmt.Errorf("line %d: %w", row.Line, err)
		}
		_ = bar.Add(1)
	}
	added := len(rows)
	for _, count := range before {
		added -= count
	}
	return added, nil
}

func importRow(ctx context.Context, grader client.Client, why string, row intake.Past) (err error) {
	request := api.ImportRequest{ID: row.ID, Participant: row.Participant, SubmittedAt: row.SubmittedAt.Format(time.RFC3339Nano), Why: why}
	request.Round = row.Round
	if row.OfficialScore != nil {
		request.OfficialScore = fmt.Sprint(*row.OfficialScore)
	}
	request.Archive, err = pack(row.Path)
	if err != nil {
		return err
	}
	_, err = client.Call(ctx, grader, api.Import, request)
	return err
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
