package main

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/queue"
	"graderd/store"
)

func (a *app) submitCommand() *cobra.Command {
	var v view
	var sub contest.Submission
	command := a.command("submit SUBMISSION", "Send an archive, a folder or one .py file to a round",
		"graderd submit examples/zeros --round demo --participant team-a --wait\ngraderd submit ./entry --round phase2 --url https://grader.example.org --trial --wait", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			archive, err := pack(args[0])
			if err != nil {
				return err
			}
			path, _ := filepath.Abs(args[0]) // without a working folder it goes unnamed
			sub.FileName = contest.FileName(path)
			if v.remote.URL == "" {
				return a.withStore(ctx, func(s *store.Store) error { return a.submitLocal(ctx, s, &v, sub, archive) })
			}
			summary, err := v.remote.Submit(ctx, archive, sub)
			if err != nil {
				return err
			}
			v.accepted(summary.ID, sub.Trial)
			return v.showRemote(ctx)
		})
	command.Flags().StringVar(&sub.Round, "round", "", "the `ROUND`")
	command.Flags().StringVar(&sub.Participant, "participant", "", "the participant's `NAME`, unless a participant's token gives it")
	command.Flags().StringVar(&sub.ID, "id", "", "the submission's `ID` (default: a random one)")
	command.Flags().BoolVar(&sub.Trial, "trial", false, "only try it on two public MLPs, ahead of the queue and with a quota of its own")
	require(command, "round")
	return v.register(command)
}

func (v *view) accepted(id string, trial bool) {
	v.id = id
	say("%s %s is accepted.", map[bool]string{true: "Trial", false: "Submission"}[trial], id)
}

func (a *app) submitLocal(ctx context.Context, s *store.Store, v *view, sub contest.Submission, archive *bytes.Buffer) (err error) {
	if sub.Participant == "" {
		return contest.Refuse("name the participant with --participant")
	}
	sub.ID = cmp.Or(sub.ID, contest.NewID())
	if round, _ := s.Round(ctx, sub.Round); round.Hidden || sub.Trial { // the pipeline's way knows no admins and no trials
		_, err = a.localAPI(s).Submit(ctx, archive, sub)
	} else {
		err = a.withQueue(ctx, func(q *queue.Queue) error { return intake.Send(ctx, s, q, sub, archive.Bytes()) })
	}
	if err != nil {
		return err
	}
	v.accepted(sub.ID, sub.Trial)
	return a.showLocal(ctx, s, v, 0)
}

func (a *app) promoteCommand() *cobra.Command {
	var v view
	command := a.apiCommand("promote ID", "Submit a trial's archive for real", "graderd promote 1234 --wait", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			var summary report.Summary
			if err := api.Post(ctx, client.Path("submissions", args[0], "promote"), nil, nil, &summary); err != nil {
				return err
			}
			v.remote = api
			v.accepted(summary.ID, false)
			return v.showRemote(ctx)
		})
	command.Flags().BoolVar(&v.wait, "wait", false, "wait until the grading has ended")
	return v.out.offerJSON(command)
}
