package main

import (
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/report"
)

func (a *app) leaderboardCommand() *cobra.Command {
	var request api.LeaderboardRequest
	var out format
	spec := usage(api.GetLeaderboard.Endpoint, "leaderboard ROUND", "graderd leaderboard phase2 --csv > phase2.csv\ngraderd leaderboard phase2 --url https://grader.example.org")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		board := report.Leaderboard{Entries: []report.Entry{}}
		err := client.Pages(ctx, grader, api.GetLeaderboard, request, api.Everything, func(page api.Leaderboard) {
			page.Entries = append(board.Entries, page.Entries...)
			board = page.Leaderboard
		})
		if err != nil {
			return err
		}
		if board.Round.Final && !board.Round.Unsealed && request.Viewer != api.ViewFor(true) {
			say("Final %s is sealed, so participants see no leaderboard. Add --admin to see its scores.", request.Round)
			if out == (format{}) {
				return nil
			}
		}
		return out.printSheet(board)
	})
	return out.offerCSV(adminFlag(command, &request.Viewer, "show a final's scores before it is unsealed"))
}

func (a *app) compareCommand() *cobra.Command {
	var request api.CompareRequest
	command := showCommand(a, api.Compare, &request, "compare A B", "graderd compare 1234 1240")
	return adminFlag(command, &request.Viewer, "include sealed MLPs")
}
