package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/review"
	"graderd/store"
)

func (a *app) archiveCommand() *cobra.Command {
	var output string
	command := a.storeCommand("archive ID", "Save a submission's archive, to read its code. Never run it outside graderd",
		"graderd archive 1234 --output 1234.tar.gz", cobra.ExactArgs(1), func(ctx context.Context, s *store.Store, args []string) error {
			record, err := s.Record(ctx, store.Lookup{Submission: args[0], Hidden: true})
			if err != nil {
				return err
			}
			if kept, err := s.HasArchive(ctx, record.Grading.Submission.Archive); !kept {
				return cmp.Or(err, contest.Refuse("the archive of %s used no quota, and is no longer kept", args[0]))
			}
			file, err := os.Create(output)
			if err != nil {
				return contest.Refuse("--output: %w", err)
			}
			return errors.Join(s.CopyArchive(ctx, record.Grading.Submission.Archive, file), file.Close())
		})
	command.Flags().StringVar(&output, "output", "", "the `FILE` to write")
	require(command, "output")
	return command
}

func toldWhy(command *cobra.Command) *cobra.Command {
	command.Flags().Lookup("why").Usage = "the `REASON`, for the participant and the audit log"
	return command
}

func (a *app) disqualifyCommand() *cobra.Command {
	return toldWhy(a.orderCommand("disqualify ID", "Take a submission off every leaderboard, and tell the participant why",
		`graderd disqualify 1234 --why "it hides its residual time"`, "Submission %s is disqualified.", on("submissions", "disqualify")))
}

func (a *app) reinstateCommand() *cobra.Command {
	var o order
	var restore bool
	command := a.adminCommand("reinstate ID", "Lift a disqualification", `graderd reinstate 1234 --restore --why "the appeal was upheld"`, cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			err := o.send(ctx, api, client.Path("submissions", args[0], "reinstate"), client.Fields{"restore": restore}, nil)
			if err == nil && restore {
				say("Submission %s is no longer disqualified, and has its scores back.", args[0])
			} else if err == nil {
				say("Submission %s is no longer disqualified. To give it a score, run `graderd rescore start` with --ids %[1]s.", args[0])
			}
			return err
		})
	command.Flags().BoolVar(&restore, "restore", false, "also give it back the scores that it had")
	return o.register(command)
}

func (a *app) reviewCommand() *cobra.Command {
	return group("review", "Go through flagged submissions and copies", a.reviewListCommand(), a.reviewShowCommand(),
		a.clearCommand(),
		a.orderCommand("reopen ID", "Undo a clearance", `graderd review reopen 1234 --why "there is new evidence"`, "Submission %s waits for a review again.", on("submissions", "reopen")))
}

func (a *app) clearCommand() *cobra.Command {
	var o order
	var kind string
	var findings []string
	command := a.adminCommand("clear ID", "Take a submission off one list, until there is a new finding",
		`graderd review clear 1234 --why "it only reads large arrays"`, cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			var answer struct {
				report.Summary
				Waiting []review.Kind `json:"still_waiting,omitempty"`
			}
			if err := o.send(ctx, api, client.Path("submissions", args[0], "clear"), client.Fields{"kind": kind, "findings": findings}, &answer); err != nil {
				return err
			}
			if len(answer.Waiting) > 0 {
				say("Submission %s is cleared from one list, and still waits among the %s. See `graderd review show %[1]s`.", args[0], review.ListKinds(answer.Waiting))
			} else {
				say("Submission %s is cleared.", args[0])
			}
			return nil
		})
	command.Flags().StringVar(&kind, "kind", "", "the `LIST`: suspects, copies or noise (default: the first of those in which it waits)")
	command.Flags().StringSliceVar(&findings, "findings", nil, "clear only the findings with these `IDS`, as review show gives them")
	refuseEmpty(command.Flags(), "kind", "findings")
	return o.register(command)
}

func (a *app) reviewListCommand() *cobra.Command {
	const pageSize = 50
	var (
		kind    string
		decided bool
		page    uint16
		out     format
	)
	command := a.adminCommand("list", "List what waits for a review, leaders first", "graderd review list\ngraderd review list --kind copies", cobra.NoArgs,
		func(ctx context.Context, api client.Client, _ []string) error {
			number := max(1, int(page))
			desk, err := client.Get[struct {
				review.List
				Next *int `json:"next_offset"`
			}](ctx, api, "/review", url.Values{"kind": {kind}, "decided": {fmt.Sprint(decided)}, "limit": {fmt.Sprint(pageSize)}, "offset": {fmt.Sprint((number - 1) * pageSize)}})
			if err != nil {
				return err
			}
			if desk.Next != nil {
				defer say("\nThere is more: add --page %d.", number+1)
			}
			return out.print(desk, desk.WriteText)
		})
	command.Flags().StringVar(&kind, "kind", string(review.Suspects), "the `LIST`: suspects, copies or noise")
	command.Flags().BoolVar(&decided, "decided", false, "list those that are cleared or disqualified")
	command.Flags().Uint16Var(&page, "page", 1, "show page `N`, of 50 rows")
	return out.offerJSON(command)
}

func (a *app) reviewShowCommand() *cobra.Command {
	var round string
	var out format
	command := a.adminCommand("show ID", "Show a submission's flags, any copies, and its source", "graderd review show 1234", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			evidence, err := client.Get[review.Evidence](ctx, api, client.Path("submissions", args[0], "evidence"), url.Values{"round": {round}})
			if err != nil {
				return err
			}
			return out.print(evidence, evidence.WriteText)
		})
	command.Flags().StringVar(&round, "round", "", "the `ROUND` (default: the one that it was sent to)")
	return out.offerJSON(command)
}
