package main

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/store"
)

func (a *app) predictionsCommand() *cobra.Command {
	return group("predictions", "See and free the space that stored predictions take", a.predictionsListCommand())
}

func (a *app) predictionsListCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.storeCommand("list", "Count each round's stored predictions", "graderd predictions list", cobra.NoArgs,
		func(ctx context.Context, s *store.Store, _ []string) error {
			rounds, err := s.Rounds(ctx)
			if err != nil {
				return err
			}
			var counts []api.RoundPredictions
			for _, round := range rounds {
				stored, err := s.Predictions(ctx, round.Name)
				if err != nil {
					return err
				}
				counts = append(counts, api.RoundPredictions{Round: round.Name, Predictions: stored})
			}
			return printList(out, counts, "ROUND\tPREDICTIONS\tSIZE", func(r api.RoundPredictions) []any { return []any{r.Round, r.Count, humanize.IBytes(uint64(r.Bytes))} })
		}))
}
