package main

import (
	"context"
	"io"
	"net/url"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/report"
	"graderd/internal/standing"
	"graderd/store"
)

func (a *app) nominateCommand() *cobra.Command {
	var (
		remove bool
		act    store.Act
		out    format
	)
	command := a.apiCommand("nominate ID", "Choose a submission to count when its round is unsealed, and in a final", "graderd nominate 1234\ngraderd nominate 1234 --remove", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			verb, done := "nominate", "Submission %s is nominated."
			if remove {
				verb, done = "unnominate", "Submission %s is not nominated."
			}
			return actOnOwn(ctx, api, act, out, args[0], verb, done)
		})
	command.Flags().BoolVar(&remove, "remove", false, "take the nomination back")
	return audited(out.offerJSON(command), &act)
}

// actOnOwn calls a route that a submission's participant may use. Done is a format that takes the id.
func actOnOwn(ctx context.Context, api client.Client, act store.Act, out format, id, verb, done string) error {
	var summary report.Summary
	if err := api.Post(ctx, client.Path("submissions", id, verb), url.Values{"why": {act.Why}}, nil, &summary); err != nil {
		return err
	}
	say(done, id)
	return out.print(summary, func(io.Writer) error { return nil })
}

func (a *app) nominationsCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.apiCommand("nominations ROUND", "List the submissions that count as things stand: yours, or for an admin everyone's", "graderd nominations phase2", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			nominees, err := client.List[standing.Nominee](ctx, api, client.Path("rounds", args[0], "nominations"), nil, client.All)
			if err != nil {
				return err
			}
			return printList(out, nominees, "PARTICIPANT\tSUBMISSION\tPUBLIC SCORE\tHOW", func(n standing.Nominee) []any {
				return []any{n.Participant, n.Submission, report.Score(n.PublicScore), map[bool]string{true: "chosen", false: "fills a free place"}[n.Chosen]}
			})
		}))
}
