package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rulebook"
)

func (a *app) roundCommand() *cobra.Command {
	return group("round", "Create, inspect, amend, close, check and unseal rounds", a.roundCreateCommand(), a.roundListCommand(), a.roundShowCommand(),
		a.amendCommand(), a.extendCommand(), a.officialCommand(), a.checkCommand(),
		showCommand(a, api.GetSeparations, &api.SeparationRequest{}, "separation FINAL", "graderd round separation final --ids 1234,1240"))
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

func (a *app) roundListCommand() *cobra.Command {
	var out format
	spec := usage(api.ListRounds.Endpoint, "list", "graderd round list")
	return out.offerJSON(a.clientCommand(spec, cobra.NoArgs, func(ctx context.Context, grader client.Client, _ []string) error {
		views, err := client.List(ctx, grader, api.ListRounds, api.RoundsRequest{Viewer: api.ViewFor(true)}, api.Everything)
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
	request := api.RoundRequest{Viewer: api.ViewFor(true)}
	spec := usage(api.GetRound.Endpoint, "show NAME", "graderd round show phase2\ngraderd round show phase2 --rules > rules.toml")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		view, err := client.Call(ctx, grader, api.GetRound, request)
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
	var request api.RoundName
	var out format
	spec := usage(api.CheckRound.Endpoint, "check NAME", "graderd round check final")
	spec.Summary += ". Exits with 1 if anything does"
	return out.offerJSON(a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		checked, err := client.Call(ctx, grader, api.CheckRound, request)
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
		{"Public MLPs", fmt.Sprint(r.Public.Count, " ", strings.Join(r.Public.Ranges, ","))},
		{"Sealed MLPs", fmt.Sprint(sealing(r.Round), " ", strings.Join(r.Sealed.Ranges, ","), " ", r.Sealed.Dataset)},
	}
	rows = append(rows, []any{"Standard host", report.StandardHost(r.Rules, r.AwaitsStandard)})
	if r.Nominations > 0 {
		rows = append(rows, []any{"Nominations", r.Nominations})
	}
	if r.OpensAt != nil {
		rows = append(rows, []any{"Opens", moment(*r.OpensAt)})
	}
	if r.NominationsCloseAt != nil {
		rows = append(rows, []any{"Nominations close", moment(*r.NominationsCloseAt)})
	}
	for _, e := range r.Extensions {
		rows = append(rows, []any{"Extension", fmt.Sprintf("%s from %s, for %s", report.MLPs(e.Count), e.Source, cmp.Or(strings.Join(e.Submissions, ", "), "all"))})
	}
	for _, tie := range r.Ties {
		rows = append(rows, []any{"Shared rank", strings.Join(tie, ", ")})
	}
	if r.DailyQuota != nil {
		rows = append(rows, []any{"Daily quota", quotaText(*r.DailyQuota, "any number")})
	}
	if r.DailyTrials != nil {
		rows = append(rows, []any{"Daily trials", quotaText(*r.DailyTrials, "no trials")})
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

func quotaText(limit int, zero string) string {
	if limit == 0 {
		return "0 (" + zero + ")"
	}
	return strconv.Itoa(limit)
}
