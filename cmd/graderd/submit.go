package main

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/people"
	"graderd/queue"
	"graderd/store"
)

func (a *app) submitCommand() *cobra.Command {
	var request api.SubmitRequest
	var v reportView
	spec := usage(api.Submit.Endpoint, "submit SUBMISSION",
		"graderd submit examples/zeros --round demo --participant team-a --wait\ngraderd submit ./entry --round phase2 --url https://grader.example.org --trial --wait")
	spec.Summary = "Send an archive, a folder or one .py file to a round"
	command := a.clientCommand(spec, cobra.ExactArgs(1), func(ctx context.Context, grader client.Client, args []string) error {
		archive, err := pack(args[0])
		if err != nil {
			return err
		}
		path, _ := filepath.Abs(args[0]) // without a working folder it goes unnamed
		request.FileName = contest.FileName(path)
		receipt, err := a.submit(ctx, grader, request, archive)
		if err != nil {
			return err
		}
		return a.showAccepted(ctx, grader, v, receipt)
	})
	requestFlags(command, &request)
	return v.register(command)
}

// submit on one of the grader's hosts stands in for the pipeline, whose way through NATS knows no trials and no hidden rounds.
func (a *app) submit(ctx context.Context, grader client.Client, r api.SubmitRequest, archive *bytes.Buffer) (api.Receipt, error) {
	if grader.Local != nil {
		if r.Participant == "" {
			return api.Receipt{}, contest.Refuse("name the participant with --participant")
		}
		s := grader.Local.Store
		if round, _ := s.Round(ctx, r.Round); !round.Hidden && !r.Trial {
			sub := contest.Submission{ID: cmp.Or(r.ID, contest.NewID()), Participant: r.Participant, Round: r.Round, FileName: r.FileName}
			return a.sendThroughNATS(ctx, s, sub, archive.Bytes())
		}
	}
	r.Archive = archive
	return client.Call(ctx, grader, api.Submit, r)
}

func (a *app) sendThroughNATS(ctx context.Context, s *store.Store, sub contest.Submission, archive []byte) (r api.Receipt, err error) {
	name, err := contest.PersonName(sub.Participant)
	if err != nil {
		return r, err
	}
	if err := a.withQueue(ctx, func(q *queue.Queue) error { return intake.Send(ctx, s, q, sub, archive) }); err != nil {
		return r, err
	}
	r.ID = sub.ID
	r.Warnings, err = people.Lookalikes(ctx, s, name)
	return r, err
}

func (a *app) showAccepted(ctx context.Context, grader client.Client, v reportView, receipt api.Receipt) error {
	tell(api.Accepted(receipt))
	v.request.ID = receipt.ID
	return a.showReport(ctx, grader, v)
}

func (a *app) promoteCommand() *cobra.Command {
	var request api.SubmissionID
	var v reportView
	spec := usage(api.Promote.Endpoint, "promote ID", "graderd promote 1234 --wait")
	return v.register(a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		receipt, err := client.Call(ctx, grader, api.Promote, request)
		if err != nil {
			return err
		}
		return a.showAccepted(ctx, grader, v, receipt)
	}))
}
