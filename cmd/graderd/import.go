package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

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
	command := a.storeCommand("import FILE.csv", "Load and grade the submissions of a round that was graded elsewhere",
		"graderd import phase1/submissions.csv --round phase1 --wait", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			rows, ignored, err := intake.ReadPast(args[0], done.Round, time.Now())
			if len(ignored) > 0 {
				say("These columns are not used: %.300s.", strings.Join(ignored, ", "))
			}
			if err != nil {
				return err
			}
			bar := newBar("Importing", len(rows))
			done.Rows = len(rows)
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
	return out.offerCSV(a.storeCommand("official NAME", "Set imported submissions' scores beside the official ones, largest differences first",
		"graderd round official phase1 --csv > differences.csv", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			gradings, err := s.Imports(ctx, args[0])
			if err != nil {
				return err
			}
			return out.printSheet(report.NewOfficial(args[0], gradings))
		}))
}
