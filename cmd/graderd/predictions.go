package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/store"
)

func (a *app) predictionsCommand() *cobra.Command {
	return group("predictions", "See and free the space that stored predictions take", a.predictionsListCommand(), a.predictionsDropCommand())
}

func (a *app) predictionsListCommand() *cobra.Command {
	type roundsPredictions struct {
		Round string `json:"round"`
		contest.Predictions
	}
	var out format
	return out.offerJSON(a.storeCommand("list", "Count each round's stored predictions", "graderd predictions list", cobra.NoArgs,
		func(ctx context.Context, s *store.Store, _ []string) error {
			rounds, err := s.Rounds(ctx)
			counts := make([]roundsPredictions, len(rounds))
			for i := 0; err == nil && i < len(rounds); i++ {
				counts[i].Round = rounds[i].Name
				counts[i].Predictions, err = s.Predictions(ctx, rounds[i].Name)
			}
			if err != nil {
				return err
			}
			return printList(out, counts, "ROUND\tPREDICTIONS\tSIZE", func(r roundsPredictions) []any { return []any{r.Round, r.Count, humanize.IBytes(uint64(r.Bytes))} })
		}))
}

func (a *app) predictionsDropCommand() *cobra.Command {
	var (
		before string
		act    store.Act
		out    format
	)
	command := a.adminCommand("drop ROUND", "Cut the predictions of a round's old submissions down to what publishing needs, but for leaders and nominees",
		"graderd predictions drop phase2 --before 2026-03-01", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			limit, err := input.Time("--before", before)
			if err != nil {
				return err
			}
			var dropped contest.Predictions
			if err := api.Post(ctx, client.Path("rounds", args[0], "predictions", "drop"), nil, client.Fields{"before": limit, "why": act.Why}, &dropped); err != nil {
				return err
			}
			return out.print(dropped, func(w io.Writer) error {
				_, err := fmt.Fprintf(w, "Dropped %d predictions, of %s.\n", dropped.Count, humanize.IBytes(uint64(dropped.Bytes)))
				return err
			})
		})
	command.Flags().StringVar(&before, "before", "", "only of those submitted before this `TIME`")
	refuseEmpty(command.Flags(), "before")
	require(command, "before")
	return audited(out.offerJSON(command), &act)
}
