package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/store"
)

func (a *app) roundCommand() *cobra.Command {
	return group("round", "Create, inspect, amend, close and unseal rounds", a.roundCreateCommand(), a.roundListCommand(), a.roundShowCommand(),
		a.amendCommand(), a.officialCommand(), a.closeCommand(), a.openCommand(), a.unsealCommand())
}

func sealing(r contest.Round) string {
	if r.Unsealed {
		return fmt.Sprint(r.Sealed.Count, " (unsealed)")
	}
	return fmt.Sprint(r.Sealed.Count)
}

func closing(r contest.Round) string {
	if r.ClosesAt == nil {
		return "-"
	}
	return moment(*r.ClosesAt)
}

func warnOfLeaks(ctx context.Context, s *store.Store, round string) error {
	leaks, err := s.Leaks(ctx, round)
	for _, leak := range leaks {
		say("WARNING: participants can study %d sealed MLPs of round %s through round %s. Unless you mean that, close %[3]s and re-score nothing into it.",
			leak.MLPs, leak.Round, leak.Through)
	}
	return err
}

func (a *app) roundListCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.storeCommand("list", "List the rounds", "graderd round list", cobra.NoArgs,
		func(ctx context.Context, s *store.Store, _ []string) error {
			rounds, err := s.Rounds(ctx)
			if err != nil {
				return err
			}
			return printList(out, rounds, "ROUND\tRULES\tPUBLIC\tSEALED\tCORES\tCLOSES\tDATASET", func(r contest.Round) []any {
				return []any{r.Name, r.Rules.Name, r.Public.Count, sealing(r), r.Cores, closing(r), r.Dataset}
			})
		}))
}

func (a *app) roundShowCommand() *cobra.Command {
	var out format
	var onlyRules bool
	command := a.storeCommand("show NAME", "Show a round's suite and rulebook", "graderd round show phase2\ngraderd round show phase2 --rules > rules.toml", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			r, err := s.Round(ctx, args[0])
			if err != nil {
				return err
			}
			amendments, err := s.Amendments(ctx, r.Name)
			if err != nil {
				return err
			}
			shown := shownRound{r, report.Amendments(amendments)}
			return out.print(shown, func(w io.Writer) error {
				if !onlyRules {
					_ = report.Table(w, append(shown.rows(), []any{})...)
				}
				return rulebook.Write(w, r.Rules)
			})
		})
	command.Flags().BoolVar(&onlyRules, "rules", false, "print only the rulebook, as a TOML file")
	return out.offerJSON(command)
}

type shownRound struct {
	contest.Round
	Amendments []report.Amendment `json:"amendments,omitempty"`
}

func (r shownRound) rows() [][]any {
	rows := [][]any{
		{"Round", r.Name}, {"Dataset", r.Dataset}, {"Cores", r.Cores}, {"Closes", closing(r.Round)},
		{"Public MLPs", fmt.Sprint(r.Public.Count, " ", r.Public.Ranges)},
		{"Sealed MLPs", fmt.Sprint(sealing(r.Round), " ", r.Sealed.Ranges, " ", r.Sealed.Dataset)},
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

func (a *app) closeCommand() *cobra.Command {
	var act store.Act
	var at string
	command := a.storeCommand("close NAME", "Refuse further submissions to a round. Those that were sent in time are still graded",
		"graderd round close phase2 --at 2026-08-01T00:00:00Z", cobra.ExactArgs(1), func(ctx context.Context, s *store.Store, args []string) error {
			deadline, err := parseTime("--at", at)
			if err != nil {
				return err
			}
			deadline = cmp.Or(deadline, new(time.Now()))
			if err = s.CloseRound(ctx, act, args[0], deadline); err == nil {
				say("Round %s takes no submissions from %s on.", args[0], moment(*deadline))
			}
			return err
		})
	command.Flags().StringVar(&at, "at", "", "the deadline's `TIME` (default: now)")
	refuseEmpty(command.Flags(), "at")
	return audited(command, &act)
}

func (a *app) openCommand() *cobra.Command {
	var act store.Act
	return audited(a.storeCommand("open NAME", "Take submissions to a round again, with no deadline", "graderd round open phase2", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			if err := s.CloseRound(ctx, act, args[0], nil); err != nil {
				return err
			}
			say("Round %s is open.", args[0])
			return warnOfLeaks(ctx, s, args[0])
		}), &act)
}

func (a *app) unsealCommand() *cobra.Command {
	var act store.Act
	return audited(a.storeCommand("unseal NAME", "Close a round, show participants its sealed MLPs, and rank by all. This cannot be undone",
		`graderd round unseal phase2 --why "the round has closed"`, cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			err := s.Unseal(ctx, act, args[0])
			if err == nil {
				say("Round %s is unsealed.", args[0])
			}
			return err
		}), &act)
}
