package main

import (
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/report"
)

func (a *app) leaderboardCommand() *cobra.Command {
	var out format
	var admin bool
	command := a.adminCommand("leaderboard ROUND", "Rank each participant's best submission, as participants see it",
		"graderd leaderboard phase2 --csv > phase2.csv\ngraderd leaderboard phase2 --url https://grader.example.org", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			board := report.Leaderboard{Entries: []report.Entry{}}
			err := client.Pages(ctx, api, client.Path("rounds", args[0], "leaderboard"), viewOf(admin), client.All, func(page report.Leaderboard) {
				page.Entries = append(board.Entries, page.Entries...)
				board = page
			})
			if err != nil {
				return err
			}
			return out.printSheet(board)
		})
	command.Flags().BoolVar(&admin, "admin", false, "show a final's scores before it is unsealed")
	return out.offerCSV(command)
}

func (a *app) compareCommand() *cobra.Command {
	var (
		out   format
		round string
		admin bool
	)
	command := a.apiCommand("compare A B", "Say whether two submissions differ by more than chance, and where", "graderd compare 1234 1240", cobra.ExactArgs(2),
		func(ctx context.Context, api client.Client, args []string) error {
			query := viewOf(admin)
			query["a"], query["b"], query["round"] = args[:1], args[1:], []string{round}
			comparison, err := client.Get[report.Comparison](ctx, api, "/compare", query)
			if err != nil {
				return err
			}
			return out.print(comparison, comparison.WriteText)
		})
	command.Flags().StringVar(&round, "round", "", "the `ROUND` (default: the one that A was sent to)")
	command.Flags().BoolVar(&admin, "admin", false, "include sealed MLPs")
	return out.offerJSON(command)
}
