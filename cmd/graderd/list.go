package main

import (
	"cmp"
	"context"
	"net/url"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/report"
	"graderd/store"
)

func (a *app) listCommand() *cobra.Command {
	var (
		participant, round, status, since, until string
		limit                                    uint32
		out                                      format
	)
	command := a.apiCommand("list", "List submissions and trials, latest first: yours, or for an admin everyone's", "graderd list --round phase2 --status graded --since 2026-03-01", cobra.NoArgs,
		func(ctx context.Context, api client.Client, _ []string) error {
			query := url.Values{"participant": {participant}, "round": {round}, "status": {status}, "since": {since}, "until": {until}, "trials": {"true"}}
			all, err := client.List[report.Summary](ctx, api, "/submissions", query, int(min(limit, client.All)))
			if err != nil {
				return err
			}
			return printList(out, all, "ID\tPARTICIPANT\tROUND\tFILE\tSENT\tSTATUS\tSCORE\tFAILED MLPS\tNOTE", func(s report.Summary) []any {
				return []any{s.ID, s.Participant, s.Round, cmp.Or(s.FileName, "-"), moment(s.SubmittedAt), s.StatusWord(), report.Score(s.Score), s.FailedMLPs(), s.Note()}
			})
		})
	flags := command.Flags()
	flags.StringVar(&participant, "participant", "", "only those of this `NAME`")
	flags.StringVar(&round, "round", "", "only those in this `ROUND`")
	flags.StringVar(&status, "status", "", "only those with this `STATUS`: queued, running, parked, graded, failed or cancelled")
	flags.StringVar(&since, "since", "", "only those sent at or after this `TIME`: 2026-03-01 (UTC) or 2026-03-01T12:00:00+01:00")
	flags.StringVar(&until, "until", "", "only those sent before this `TIME`")
	refuseEmpty(flags, "participant", "round", "status", "since", "until")
	flags.Uint32Var(&limit, "limit", 1000, "list at most `N`")
	return out.offerJSON(command)
}

func (a *app) quotaCommand() *cobra.Command {
	var participant string
	var out format
	command := a.apiCommand("quota ROUND", "Show how many submissions and trials are left today", "graderd quota phase2", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			quota, err := client.Get[report.Quota](ctx, api, client.Path("rounds", args[0], "quota"), url.Values{"participant": {participant}})
			if err != nil {
				return err
			}
			return out.print(quota, quota.WriteText)
		})
	command.Flags().StringVar(&participant, "participant", "", "the participant's `NAME`, unless a participant's token gives it")
	return out.offerJSON(command)
}

func (a *app) withdrawCommand() *cobra.Command {
	var act store.Act
	var out format
	return audited(out.offerJSON(a.apiCommand("withdraw ID", "Take a submission off every leaderboard. This cannot be undone", "graderd withdraw 1234", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			return actOnOwn(ctx, api, act, out, args[0], "withdraw", "Submission %s is withdrawn.")
		})), &act)
}
