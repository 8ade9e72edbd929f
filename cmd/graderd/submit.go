package main

import (
	"bytes"
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/queue"
	"graderd/store"
)

func (a *app) submitCommand() *cobra.Command {
	var v view
	var participant string
	command := a.command("submit SUBMISSION", "Send an archive, a folder or one .py file to a round",
		"graderd submit examples/zeros --round demo --participant team-a --wait\ngraderd submit ./entry --round phase2 --url https://grader.example.org --wait", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			archive, err := pack(args[0])
			if err != nil {
				return err
			}
			if v.remote.URL == "" {
				return a.withStore(ctx, func(s *store.Store) error { return a.submitLocal(ctx, s, &v, participant, archive) })
			}
			summary, err := v.remote.Submit(ctx, archive, v.round, participant, v.id)
			if err != nil {
				return err
			}
			v.id = summary.ID
			say("Submission %s is accepted.", v.id)
			return v.showRemote(ctx)
		})
	command.Flags().StringVar(&v.round, "round", "", "the `ROUND`")
	command.Flags().StringVar(&participant, "participant", "", "the participant's `NAME`, unless a participant's token gives it")
	command.Flags().StringVar(&v.id, "id", "", "the submission's `ID` (default: a random one)")
	require(command, "round")
	return v.register(command)
}

func (a *app) submitLocal(ctx context.Context, s *store.Store, v *view, participant string, archive *bytes.Buffer) error {
	if participant == "" {
		return contest.Refuse("name the participant with --participant")
	}
	v.id = cmp.Or(v.id, contest.NewID())
	sub := contest.Submission{ID: v.id, Participant: participant, Round: v.round}
	var err error
	if round, _ := s.Round(ctx, v.round); round.Hidden { // the pipeline's way knows no admins
		_, err = a.localAPI(s).Submit(ctx, archive, v.round, participant, v.id)
	} else {
		err = a.withQueue(ctx, func(q *queue.Queue) error { return intake.Send(ctx, s, q, sub, archive.Bytes()) })
	}
	if err != nil {
		return err
	}
	say("Submission %s is accepted.", v.id)
	return a.showLocal(ctx, s, v, 0)
}
