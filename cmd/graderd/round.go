package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
	"graderd/store"
)

func (a *app) roundCommand() *cobra.Command {
	return group("round", "Create, inspect, amend, close, check and unseal rounds", a.roundCreateCommand(), a.roundListCommand(), a.roundShowCommand(),
		a.roundSetCommand(), a.amendCommand(), a.officialCommand(), a.closeCommand(), a.openCommand(), a.checkCommand(), a.unsealCommand())
}

func sealing(r contest.Round) string {
	if r.Unsealed {
		return fmt.Sprint(r.Sealed.Count, " (unsealed)")
	}
	return fmt.Sprint(r.Sealed.Count)
}

func state(r contest.Round) string {
	if r.Hidden {
		return report.NewRound(r).State() + ", hidden"
	}
	return report.NewRound(r).State()
}

func closing(r contest.Round) string {
	if r.ClosesAt == nil {
		return "-"
	}
	return moment(*r.ClosesAt)
}

func warnOfLeaks(ctx context.Context, s *store.Store, round string) error {
	warnings, err := rounds.Warnings(ctx, s.Queries, round)
	for _, warning := range warnings {
		say("WARNING: %s", warning)
	}
	return err
}

func (a *app) roundListCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.adminCommand("list", "List the rounds", "graderd round list", cobra.NoArgs,
		func(ctx context.Context, api client.Client, _ []string) error {
			views, err := client.List[report.Round](ctx, api, "/rounds", viewOf(true), client.All)
			if err != nil {
				return err
			}
			var all []contest.Round
			for _, view := range views {
				all = append(all, *view.Definition)
			}
			return printList(out, all, "ROUND\tRULES\tPUBLIC\tSEALED\tCORES\tCLOSES\tDATASET\tSTATE", func(r contest.Round) []any {
				return []any{r.Name, r.Rules.Name, r.Public.Count, sealing(r), r.Cores, closing(r), r.Dataset, state(r)}
			})
		}))
}

func (a *app) roundShowCommand() *cobra.Command {
	var out format
	var onlyRules bool
	command := a.adminCommand("show NAME", "Show a round's suite and rulebook", "graderd round show phase2\ngraderd round show phase2 --rules > rules.toml", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			view, err := client.Get[report.Round](ctx, api, client.Path("rounds", args[0]), viewOf(true))
			if err != nil {
				return err
			}
			shown := shownRound{*view.Definition, view.Amendments}
			return out.print(shown, func(w io.Writer) error {
				if !onlyRules {
					_ = report.Table(w, append(shown.rows(), []any{})...)
				}
				return rulebook.Write(w, view.Rules)
			})
		})
	command.Flags().BoolVar(&onlyRules, "rules", false, "print only the rulebook, as a TOML file")
	return out.offerJSON(command)
}

func (a *app) checkCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.adminCommand("check NAME", "List what stands between a round and sound results. Exits with 1 if anything does", "graderd round check final", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			checked, err := client.Get[rounds.Report](ctx, api, client.Path("rounds", args[0], "check"), nil)
			if err != nil {
				return err
			}
			if err := out.print(checked, checked.WriteText); err != nil || checked.OK {
				return err
			}
			return errFailed
		}))
}

type shownRound struct {
	contest.Round
	Amendments []report.Amendment `json:"amendments,omitempty"`
}

func (r shownRound) rows() [][]any {
	rows := [][]any{
		{"Round", r.Name}, {"Dataset", r.Dataset}, {"Cores", r.Cores}, {"Closes", closing(r.Round)}, {"State", state(r.Round)},
		{"Public MLPs", fmt.Sprint(r.Public.Count, " ", r.Public.Ranges)},
		{"Sealed MLPs", fmt.Sprint(sealing(r.Round), " ", r.Sealed.Ranges, " ", r.Sealed.Dataset)},
	}
	if r.Nominations > 0 {
		rows = append(rows, []any{"Nominations", r.Nominations})
	}
	if r.DailyQuota != nil {
		rows = append(rows, []any{"Daily quota", *r.DailyQuota})
	}
	if r.DailyTrials != nil {
		rows = append(rows, []any{"Daily trials", *r.DailyTrials})
	}
	for _, part := range []struct {
		title string
		contest.Noise
	}{{"Public truth", r.Public.Noise}, {"Sealed truth", r.Sealed.Noise}} {
		if part.Samples > 0 {
			rows = append(rows, []any{part.title, report.Noise(part.Noise)})
		}
	}
	for _, a := range r.Amendments {
		when := moment(a.AppliedAt)
		if a.RevertedAt != nil {
			when += ", reverted " + moment(*a.RevertedAt)
		}
		rows = append(rows, []any{fmt.Sprint("Amendment ", a.Number), fmt.Sprintf("%s: %s Why: %s", when, strings.Join(a.Changes, " "), cmp.Or(a.Why, "-"))})
	}
	return rows
}
