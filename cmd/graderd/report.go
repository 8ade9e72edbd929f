package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// A reportView is how a command shows a report.
type reportView struct {
	request api.ReportRequest
	wait    bool
	out     format
}

func (v *reportView) register(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&v.wait, "wait", false, "wait until the grading has ended")
	return v.out.offerJSON(command)
}

// showReport stops waiting at a parked grading, which may wait for days.
func (a *app) showReport(ctx context.Context, grader client.Client, v reportView) error {
	var r report.Report
	err := poll(ctx, grader, func() (done bool, err error) {
		r, err = client.Call(ctx, grader, api.GetReport, v.request)
		if err != nil {
			return false, err
		}
		if r.Submission == nil {
			return true, fmt.Errorf("the answer of %s is not a report; check the URL", grader.URL)
		}
		return !v.wait || r.Status.Ended() || r.Status == contest.Parked, nil
	})
	if err != nil {
		return err
	}
	if grader.Local != nil && r.Submission.Current && !v.out.json {
		defer a.sayLink(ctx, grader.Local.Store, r.Submission)
	}
	if err := v.out.printReport(r); err != nil {
		return err
	}
	if v.wait && r.Status == contest.Parked {
		return errors.New("the grading is parked after a fault of the grader's; it goes on when an admin resumes it")
	}
	return nil
}

// sayLink needs the database, since no route gives a link's key.
func (a *app) sayLink(ctx context.Context, s *store.Store, summary *report.Summary) {
	record, err := s.Record(ctx, store.Lookup{Submission: summary.ID, Grading: summary.Grading, Unapplied: true})
	if err == nil {
		say("\nIts page: %s", report.Link(cmp.Or(a.config.HTTP.PublicURL, "http://"+a.config.HTTP.Listen), record.Grading))
	}
}

func (a *app) reportCommand() *cobra.Command {
	var v reportView
	spec := usage(api.GetReport.Endpoint, "report ID", "graderd report 1234\ngraderd report 1234 --url https://grader.example.org --json")
	command := a.requestCommand(spec, &v.request, func(ctx context.Context, grader client.Client) error {
		return a.showReport(ctx, grader, v)
	})
	return v.register(adminFlag(command, &v.request.Viewer, "include sealed MLPs, and how residual time was checked"))
}
