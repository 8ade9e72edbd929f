package main

import (
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/report"
)

// settingsFlags are the flags of a round's contest.Settings.
func settingsFlags(flags *pflag.FlagSet, s *contest.Settings) {
	flags.IntVar(&s.Nominations, "nominations", 0, "once it is unsealed, rank only `N` nominated submissions of each participant; 0 ranks all")
	flags.Func("daily-quota", "allow each participant `N` submissions a day: 0 for any number, or \"hosts\" for the default, which is serving.daily_quota or else 50", quotaFlag(&s.DailyQuota))
	flags.Func("daily-trials", "allow each participant `N` trials a day: 0 for none, or \"hosts\" for serving.daily_trials (the default)", quotaFlag(&s.DailyTrials))
	flags.BoolVar(&s.Hidden, "hidden", false, "show it to admins only")
}

func quotaFlag(quota **int) func(string) error {
	return func(text string) error {
		if text == "hosts" {
			*quota = nil
			return nil
		}
		n, err := strconv.Atoi(text)
		*quota = &n
		return err
	}
}

// changeRound sends an order about a round, and passes on its warnings.
func (o *order) changeRound(ctx context.Context, api client.Client, name, verb string, fields client.Fields) (round report.Round, err error) {
	err = o.send(ctx, api, client.Path("rounds", name, verb), fields, &round)
	for _, warning := range round.Warnings {
		say("WARNING: %s", warning)
	}
	return round, err
}

func (a *app) roundSetCommand() *cobra.Command {
	var (
		settings contest.Settings
		o        order
		command  *cobra.Command
	)
	command = a.adminCommand("set NAME", "Change a round's nominations or daily quotas, or who sees it", "graderd round set phase2 --daily-quota 5 --hidden=false", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			changes := client.Fields{"nominations": settings.Nominations, "daily_quota": settings.DailyQuota, "daily_trials": settings.DailyTrials, "hidden": settings.Hidden}
			maps.DeleteFunc(changes, func(key string, _ any) bool { return !command.Flags().Changed(strings.ReplaceAll(key, "_", "-")) })
			_, err := o.changeRound(ctx, api, args[0], "settings", client.Fields{"settings": changes})
			if err == nil {
				say("Round %s has its new settings.", args[0])
			}
			return err
		})
	settingsFlags(command.Flags(), &settings)
	command.MarkFlagsOneRequired("nominations", "daily-quota", "daily-trials", "hidden")
	return o.register(command)
}

func (a *app) closeCommand() *cobra.Command {
	var o order
	var at string
	var unrank bool
	command := a.adminCommand("close NAME", "Refuse further submissions to a round. Those that were sent in time are still graded",
		"graderd round close phase2 --at 2026-08-01T00:00:00Z", cobra.ExactArgs(1), func(ctx context.Context, api client.Client, args []string) error {
			deadline, err := input.Time("--at", at)
			if err != nil {
				return err
			}
			round, err := o.changeRound(ctx, api, args[0], "close", client.Fields{"at": deadline, "unrank": unrank})
			if err == nil && round.ClosesAt != nil {
				say("Round %s takes no submissions from %s on.", args[0], moment(*round.ClosesAt))
			}
			return err
		})
	command.Flags().StringVar(&at, "at", "", "the deadline's `TIME` (default: now)")
	command.Flags().BoolVar(&unrank, "unrank", false, "leave unranked the accepted submissions that were sent after that time")
	refuseEmpty(command.Flags(), "at")
	return o.register(command)
}

func (a *app) openCommand() *cobra.Command {
	var o order
	var publicTruth bool
	command := a.adminCommand("open NAME", "Take submissions to a round again, with no deadline", "graderd round open phase2", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			_, err := o.changeRound(ctx, api, args[0], "open", client.Fields{"public_truth": publicTruth})
			if err == nil {
				say("Round %s is open, with no deadline.", args[0])
			}
			return err
		})
	publicTruthFlag(command.Flags(), &publicTruth)
	return o.register(command)
}

func publicTruthFlag(flags *pflag.FlagSet, accept *bool) {
	flags.BoolVar(accept, "public-truth", false, "accept that anyone can download the dataset, so that an entry can look its truth up")
}

func (a *app) unsealCommand() *cobra.Command {
	var o order
	return o.register(a.adminCommand("unseal NAME [OTHER...]", "Show participants a closed round's sealed MLPs, and rank by all. This cannot be undone",
		`graderd round unseal phase2 --why "all is graded"`, cobra.MinimumNArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			if _, err := o.changeRound(ctx, api, args[0], "unseal", client.Fields{"with": args[1:]}); err != nil {
				return err
			}
			for _, name := range args {
				say("Round %s is unsealed.", name)
			}
			return nil
		}))
}
