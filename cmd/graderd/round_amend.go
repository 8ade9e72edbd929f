package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/rulebook"
	"graderd/internal/runtimes"
	"graderd/store"
)

func (a *app) amendCommand() *cobra.Command {
	var (
		request      api.AmendRequest
		rules, truth string
		wait         bool
		out          format
	)
	spec := usage(api.Amend.Endpoint, "amend NAME", `graderd round amend phase2 --drop full:7 --wait --why "its truth was baked wrongly"`)
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) (err error) {
		if truth != "" && grader.Local == nil {
			return contest.Refuse("--truth does not work with --url, since the dataset must be on one of the grader's hosts")
		}
		if rules != "" {
			request.Rules, err = a.rulesText(ctx, grader, request.Why, rules)
			if err != nil {
				return err
			}
		}
		if truth != "" {
			request.Truth, err = a.openDataset(ctx, truth)
			if err != nil {
				return err
			}
		}
		started, err := client.Call(ctx, grader, api.Amend, request)
		if err != nil {
			return err
		}
		if truth != "" {
			describeTruth(started.Amended)
		}
		return followRescore(ctx, grader, started.Rescore, wait, out)
	})
	flags := command.Flags()
	flags.StringVar(&rules, "rules", "", "the new rulebook's `NAME` or file")
	flags.StringVar(&truth, "truth", "", "a `DATASET` with a better bake of the same weights")
	flags.BoolVar(&wait, "wait", false, "wait until it can be applied")
	refuseEmpty(flags, "rules", "truth")
	command.MarkFlagsOneRequired("rules", "drop", "truth")
	return out.offerJSON(command)
}

// rulesText is a rulebook's text, checked against the grader's versions of flopscope.
func (a *app) rulesText(ctx context.Context, grader client.Client, why, nameOrPath string) (string, error) {
	if grader.Local != nil { // this host may have a version that the database lacks
		if _, err := a.sharedVersions(ctx, grader.Local.Store, store.Act{Who: userName(), Why: why}); err != nil {
			return "", err
		}
	}
	known, err := client.List(ctx, grader, api.ListRuntimes, api.Page{}, api.Everything)
	if err != nil {
		return "", err
	}
	rules, err := rulebook.Load(nameOrPath, runtimes.Versions(known))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = rulebook.Write(&text, rules)
	return text.String(), err
}
