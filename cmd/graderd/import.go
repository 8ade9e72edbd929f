package main

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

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

func (a *app) importCommand() *cobra.Command {
	var (
		done importSummary
		wait bool
		act  store.Act
		out  format
	)
	read := func(path string) ([]intake.Past, error) {
		rows, ignored, err := intake.ReadPast(path, done.Round, time.Now())
		if done.Rows = len(rows); len(ignored) > 0 {
			say("These columns are not used: %.300s.", strings.Join(ignored, ", "))
		}
		return rows, err
	}
	command := a.eitherCommand("import FILE.csv", "Load and grade the submissions of a round that was graded elsewhere",
		"graderd import phase1/submissions.csv --round phase1 --wait", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			rows, err := read(args[0])
			if err == nil {
				done.Statuses, err = importRemotely(ctx, api, act, rows, wait)
			}
			if done.Imported = done.Rows; err != nil {
				return err
			}
			return out.print(done, func(w io.Writer) error {
				_, err := fmt.Fprintf(w, "Round %s has all %d submissions. %d are graded, and %d have failed.\n", done.Round, done.Rows, done.Statuses[contest.Graded], done.Statuses[contest.Failed])
				return err
			})
		},
		func(ctx context.Context, s *store.Store, args []string) error {
			rows, err := read(args[0])
			if err != nil {
				return err
			}
			bar := newBar("Importing", len(rows))
			done.Imported, err = intake.Intake{Store: s, TempDir: os.TempDir()}.Import(ctx, act, done.Round, rows, func() { _ = bar.Add(1) })
			if _ = bar.Close(); err != nil {
				return err
			}
			if done.Statuses, err = awaitImport(ctx, s, rows, wait); err != nil {
				return err
			}
			return out.print(done, func(w io.Writer) error {
				_, err := fmt.Fprintf(w, "Imported %d submissions into %s; %d were there already. %d are graded, and %d have failed.\n"+
					"`graderd round official %[2]s` sets their scores beside the official ones.\n",
					done.Imported, done.Round, done.Rows-done.Imported, done.Statuses[contest.Graded], done.Statuses[contest.Failed])
				return err
			})
		})
	command.Flags().StringVar(&done.Round, "round", "", "the `ROUND` to load them into, which may be closed")
	command.Flags().BoolVar(&wait, "wait", false, "wait until all are graded")
	require(command, "round")
	return audited(out.offerJSON(command), &act)
}

// importRemotely checks the archives first. Only the grader can tell that an id is taken, and it is asked row by row.
func importRemotely(ctx context.Context, api client.Client, act store.Act, rows []intake.Past, wait bool) (map[contest.State]int, error) {
	if err := intake.CheckArchives(rows); err != nil {
		return nil, err
	}
	summaries := make([]report.Summary, len(rows))
	for i, row := range rows {
		query := url.Values{"id": {row.ID}, "participant": {row.Participant}, "submitted_at": {row.SubmittedAt.Format(time.RFC3339Nano)}, "why": {act.Why}}
		if row.OfficialScore != nil {
			query.Set("official_score", fmt.Sprint(*row.OfficialScore))
		}
		archive, err := pack(row.Path)
		if err == nil {
			err = api.Post(ctx, client.Path("rounds", row.Round, "imports"), query, archive, &summaries[i])
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	states := map[contest.State]int{}
	for _, summary := range summaries {
		if wait && !summary.Status.Ended() {
			r, err := (&view{remote: api, id: summary.ID, wait: true}).fetch(ctx)
			if summary.Status = r.Status; err != nil {
				return nil, err
			}
		}
		states[summary.Status]++
	}
	return states, nil
}

func awaitImport(ctx context.Context, s *store.Store, rows []intake.Past, wait bool) (states map[contest.State]int, err error) {
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	bar := newBar("Grading", len(ids))
	defer bar.Close()
	err = s.Watch(ctx, time.Second, func() (bool, error) {
		if err := patiently(ctx, func(ctx context.Context) (err error) { states, err = s.Progress(ctx, ids); return err }); err != nil || !wait {
			return true, err
		}
		left := states[contest.Queued] + states[contest.Running]
		if _ = bar.Set(len(ids) - left); left == 0 && states[contest.Parked] > 0 {
			return true, fmt.Errorf("%d gradings are parked; `graderd queue` says why", states[contest.Parked])
		}
		return left == 0, nil
	})
	return states, err
}

func (a *app) officialCommand() *cobra.Command {
	var out format
	return out.offerCSV(a.adminCommand("official NAME", "Set imported submissions' scores beside the official ones, largest differences first",
		"graderd round official phase1 --csv > differences.csv", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			rows, err := client.List[report.OfficialRow](ctx, api, client.Path("rounds", args[0], "official"), nil, client.All)
			if err != nil {
				return err
			}
			return out.printSheet(report.Official{Round: args[0], Rows: append([]report.OfficialRow{}, rows...)})
		}))
}
