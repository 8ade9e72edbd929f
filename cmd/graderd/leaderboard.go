package main

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"graderd/internal/report"
	"graderd/store"
)

func (a *app) leaderboardCommand() *cobra.Command {
	var out format
	return out.offerCSV(a.storeCommand("leaderboard ROUND", "Rank each participant's best submission, as participants see it",
		"graderd leaderboard phase2 --csv > phase2.csv", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			standings, err := s.Standings(ctx, args[0], store.Page{Limit: math.MaxInt32})
			if err != nil {
				return err
			}
			return out.printSheet(report.NewLeaderboard(standings))
		}))
}
