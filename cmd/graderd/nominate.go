package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/report"
	"graderd/internal/standing"
)

func (a *app) nominateCommand() *cobra.Command {
	var (
		request api.ChoiceRequest
		remove  bool
		out     format
	)
	spec := usage(api.Nominate.Endpoint, "nominate ID", "graderd nominate 1234\ngraderd nominate 1234 --remove")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		if remove {
			return perform(ctx, grader, out, api.Unnominate.Endpoint, &request)
		}
		return perform(ctx, grader, out, api.Nominate.Endpoint, &request)
	})
	command.Flags().BoolVar(&remove, "remove", false, "take the nomination back")
	return out.offerJSON(command)
}

func (a *app) nominationsCommand() *cobra.Command {
	return tableCommand(a, api.ListNominees, api.NomineesRequest{}, table[standing.Nominee]{
		use: "nominations ROUND", example: "graderd nominations phase2",
		header: "PARTICIPANT\tSUBMISSION\tFILE\tPUBLIC SCORE\tHOW",
		row: func(n standing.Nominee) []any {
			how := "best on the public MLPs"
			if n.Chosen {
				how = "chosen"
			}
			return []any{n.Participant, n.Submission, cmp.Or(n.FileName, "-"), report.Score(n.PublicScore), how}
		},
	})
}
