package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/web"
	"graderd/store"
)

// A view is a report that a command asks for, here or over HTTP.
type view struct {
	remote      client.Client
	id, round   string
	admin, wait bool
	out         format
}

func (v *view) register(command *cobra.Command) *cobra.Command {
	remoteFlags(command, &v.remote)
	command.Flags().BoolVar(&v.wait, "wait", false, "wait until the grading has ended")
	return v.out.offerJSON(command)
}

// settled also holds for a parked grading, which may wait for days.
func (v *view) settled(r report.Report) bool {
	return !v.wait || r.Status.Ended() || r.Status == contest.Parked
}

func (v *view) print(r report.Report) error {
	if err := v.out.printReport(r); err != nil || !v.wait || r.Status != contest.Parked {
		return err
	}
	return errors.New("the grading is parked after a fault of the grader's; it goes on when an admin resumes it")
}

func (v *view) fetch(ctx context.Context) (r report.Report, err error) {
	err = poll(ctx, v.remote, func() (_ bool, err error) {
		r, err = v.remote.Report(ctx, v.id, v.round, v.admin)
		return err == nil && v.settled(r), err
	})
	return r, err
}

func (v *view) showRemote(ctx context.Context) error {
	r, err := v.fetch(ctx)
	if err != nil {
		return err
	}
	return v.print(r)
}

func (a *app) showLocal(ctx context.Context, s *store.Store, v *view, grading int64) error {
	audience := report.Participant
	if v.admin {
		audience = report.Admin
	}
	lookup := store.Lookup{Submission: v.id, Round: v.round, Grading: grading, Unapplied: v.admin, Hidden: true}
	var r report.Report
	err := s.Watch(ctx, time.Second, func() (bool, error) {
		err := patiently(ctx, func(ctx context.Context) (err error) {
			r, err = web.Report(ctx, s, lookup, audience)
			return err
		})
		return v.settled(r), err
	})
	if err != nil {
		return err
	}
	if record, err := s.Record(ctx, lookup); err == nil && record.Grading.Current && !v.out.json {
		defer say("\nIts page: %s", report.Link(cmp.Or(a.config.HTTP.PublicURL, "http://"+a.config.HTTP.Listen), record.Grading))
	}
	return v.print(r)
}

func (a *app) reportCommand() *cobra.Command {
	var v view
	var grading int64
	command := a.command("report ID", "Show a submission's score, and why each MLP failed",
		"graderd report 1234\ngraderd report 1234 --url https://grader.example.org --json", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			if v.id = args[0]; v.remote.URL == "" {
				return a.withStore(ctx, func(s *store.Store) error { return a.showLocal(ctx, s, &v, grading) })
			}
			if grading != 0 {
				return contest.Refuse("--grading does not work with --url; the submission's page links to its other gradings")
			}
			return v.showRemote(ctx)
		})
	command.Flags().StringVar(&v.round, "round", "", "the `ROUND` (default: the one that it was sent to)")
	command.Flags().Int64Var(&grading, "grading", 0, "show the grading with this `NUMBER`, and not the current one")
	command.Flags().BoolVar(&v.admin, "admin", false, "include sealed MLPs, and how residual time was checked")
	return v.register(command)
}
