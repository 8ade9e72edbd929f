package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
	"graderd/internal/runtimes"
	"graderd/store"
)

func (a *app) amendCommand() *cobra.Command {
	var (
		amendment    rounds.Amendment
		rules, truth string
		wait         bool
		act          store.Act
		out          format
	)
	command := a.eitherCommand("amend NAME", "Start a re-score that changes a round's rules, drops MLPs or replaces their truth",
		`graderd round amend phase2 --drop full:7 --wait --why "its truth was baked wrongly"`, cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			if truth != "" {
				return contest.Refuse("--truth does not work with --url, since the dataset must be on one of the grader's hosts")
			}
			text, err := remoteRules(ctx, api, rules)
			var r contest.Rescore
			if err == nil {
				err = api.Post(ctx, client.Path("rounds", args[0], "amend"), nil, client.Fields{"rules": text, "drop": amendment.Drop, "why": act.Why}, &r)
			}
			if err != nil {
				return err
			}
			return followRescore(ctx, api, r, wait, out)
		},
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
			r, amended, err := rounds.Amend(ctx, s, act, args[0], amendment)
			if err != nil {
				return err
			}
			if truth != "" {
				describeTruth(amended)
			}
			return followRescore(ctx, a.localAPI(s), r, wait, out)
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

// remoteRules is a rulebook's text, checked against the grader's versions of flopscope. No name gives no text.
func remoteRules(ctx context.Context, api client.Client, nameOrPath string) (string, error) {
	known, err := client.List[contest.Runtime](ctx, api, "/runtimes", nil, client.All)
	if err != nil || nameOrPath == "" {
		return "", err
	}
	rules, err := rulebook.Load(nameOrPath, runtimes.Versions(known))
	var text strings.Builder
	if err == nil {
		err = rulebook.Write(&text, rules)
	}
	return text.String(), err
}
