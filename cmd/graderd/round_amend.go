package main

import (
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/rescore"
	"graderd/internal/rulebook"
	"graderd/store"
)

func (a *app) amendCommand() *cobra.Command {
	var (
		amendment    rescore.Amendment
		rules, truth string
		wait         bool
		act          store.Act
		out          format
	)
	command := a.storeCommand("amend NAME", "Start a re-score that changes a round's rules, drops MLPs or replaces their truth",
		`graderd round amend phase2 --drop full:7 --wait --why "its truth was baked wrongly"`, cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) (err error) {
			if rules != "" {
				if amendment.Rules, err = a.sharedRules(ctx, s, act, rules); err != nil {
					return err
				}
			}
			if truth != "" {
				if amendment.Truth, err = a.openDataset(ctx, truth); err != nil {
					return err
				}
			}
			r, amended, err := rescore.Amend(ctx, s, act, args[0], amendment)
			if err != nil {
				return err
			}
			if truth != "" {
				describeTruth(amended)
			}
			return followRescore(ctx, s, r.ID, wait, out)
		})
	flags := command.Flags()
	flags.StringVar(&rules, "rules", "", "the new rulebook's `NAME` or file")
	flags.StringSliceVar(&amendment.Drop, "drop", nil, "the `MLPS` that no longer count: splits, ranges such as full:7-9, or numbers in the round")
	flags.StringVar(&truth, "truth", "", "a `DATASET` with a better bake of the same weights")
	flags.BoolVar(&wait, "wait", false, "wait until it can be applied")
	refuseEmpty(flags, "rules", "drop", "truth")
	command.MarkFlagsOneRequired("rules", "drop", "truth")
	audited(out.offerJSON(command), &act)
	flags.Lookup("why").Usage = "the `REASON`, which the round's page shows to everyone once it is applied"
	return command
}

func (a *app) sharedRules(ctx context.Context, s *store.Store, act store.Act, nameOrPath string) (*contest.Rulebook, error) {
	versions, err := a.sharedVersions(ctx, s, act)
	if err != nil {
		return nil, err
	}
	rules, err := rulebook.Load(nameOrPath, versions)
	return &rules, err
}
