package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/rescore"
	"graderd/store"
)

func (a *app) rescoreCommand() *cobra.Command {
	return group("rescore", "Grade a round's submissions again, then preview, apply or undo the result",
		a.rescoreStartCommand(), a.rescoreListCommand(), a.rescoreShowCommand(),
		a.applyCommand(),
		a.concludeCommand("cancel", "Stop a re-score that has not been applied", nil),
		a.concludeCommand("revert", "Make current again what applying a re-score replaced", nil))
}

func (a *app) rescoreStartCommand() *cobra.Command {
	var (
		from, to, since, until string
		selection              contest.Selection
		wait, reuse            bool
		act                    store.Act
		out                    format
	)
	command := a.adminCommand("start", "Start a re-score. Only admins see it until it is applied",
		"graderd rescore start --from phase1 --to phase1-again --best --wait", cobra.NoArgs,
		func(ctx context.Context, api client.Client, _ []string) (err error) {
			if selection.Since, err = input.Time("--since", since); err != nil {
				return err
			}
			if selection.Until, err = input.Time("--until", until); err != nil {
				return err
			}
			var r contest.Rescore
			if err := api.Post(ctx, "/rescores", nil, client.Fields{"from": from, "to": to, "selection": selection, "reuse": reuse, "why": act.Why}, &r); err != nil {
				return err
			}
			return followRescore(ctx, api, r, wait, out)
		})
	flags := command.Flags()
	flags.StringVar(&from, "from", "", "take the submissions of this `ROUND`")
	flags.StringVar(&to, "to", "", "grade them in this `ROUND`, which may be the same")
	flags.StringSliceVar(&selection.IDs, "ids", nil, "only the submissions with these `IDS`, with commas between")
	flags.StringVar(&selection.Participant, "participant", "", "only the submissions of this `NAME`")
	flags.StringVar(&since, "since", "", "only those submitted at or after this `TIME`: 2026-03-01 (UTC) or 2026-03-01T12:00:00+01:00")
	flags.StringVar(&until, "until", "", "only those submitted before this `TIME`")
	refuseEmpty(flags, "ids", "participant", "since", "until")
	flags.BoolVar(&selection.Best, "best", false, "only each participant's best")
	flags.BoolVar(&selection.Nominated, "nominated", false, "only the nominated ones, as for a final")
	flags.BoolVar(&reuse, "reuse", false, "judge stored runs again wherever the new round cannot have altered them")
	flags.BoolVar(&wait, "wait", false, "wait until all its gradings have ended")
	require(command, "from", "to")
	return audited(out.offerJSON(command), &act)
}

// followRescore prints a re-score that has just started, or with wait, once it has finished.
func followRescore(ctx context.Context, api client.Client, r contest.Rescore, wait bool, out format) (err error) {
	id := r.ID
	if wait {
		say("Re-score %d has started. It goes on if you interrupt this command.", id)
		if r, err = awaitRescore(ctx, api, id); err != nil {
			return err
		}
	}
	return out.print(r, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "Re-score %d: %d of %d gradings have ended. Preview it with `graderd rescore show %[1]d`.\n", id, r.Ended, r.Total)
		return err
	})
}

func awaitRescore(ctx context.Context, api client.Client, id int64) (r contest.Rescore, err error) {
	bar := newBar("Re-scoring", 1)
	defer bar.Close()
	err = poll(ctx, api, func() (bool, error) {
		if r, err = client.Get[contest.Rescore](ctx, api, fmt.Sprint("/rescores/", id, "/progress"), nil); err != nil {
			return false, err
		}
		bar.ChangeMax(r.Total)
		_ = bar.Set(r.Ended)
		if r.Parked > 0 && r.Ended+r.Late+r.Parked == r.Total {
			return true, fmt.Errorf("%d gradings of re-score %d are parked; `graderd queue` says why", r.Parked, id)
		}
		return r.Finished(), nil
	})
	return r, err
}

func parseNumber(what, text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, contest.Refuse("%q is not the number of a %s; `graderd %[2]s list` has them", text, what)
	}
	return n, nil
}

func (a *app) rescoreListCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.adminCommand("list", "List the latest re-scores", "graderd rescore list", cobra.NoArgs,
		func(ctx context.Context, api client.Client, _ []string) error {
			rescores, err := client.List[contest.Rescore](ctx, api, "/rescores", nil, 1000)
			if err != nil {
				return err
			}
			return printList(out, rescores, "ID\tFROM\tTO\tSTATE\tENDED\tSTARTED\tWHY", func(r contest.Rescore) []any {
				return []any{r.ID, r.From, r.To, r.State, fmt.Sprintf("%d of %d", r.Ended, r.Total), moment(r.CreatedAt), r.Why}
			})
		}))
}

func (a *app) rescoreShowCommand() *cobra.Command {
	const pageSize = 50
	var out format
	var page uint16
	command := a.adminCommand("show ID", "Preview a re-score: what changes in the rules and on the leaderboard, and why", "graderd rescore show 1", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			id, err := parseNumber("rescore", args[0])
			if err != nil {
				return err
			}
			preview, err := client.Get[rescore.Preview](ctx, api, fmt.Sprint("/rescores/", id), nil)
			if err != nil {
				return err
			}
			if page > 0 || !out.json && !out.csv {
				var more bool
				number := max(1, int(page))
				if preview, more = preview.Page(store.Page{Offset: (number - 1) * pageSize, Limit: pageSize}); more {
					defer say("\nThere is more: add --page %d.", number+1)
				}
			}
			return out.printSheet(preview)
		})
	command.Flags().Uint16Var(&page, "page", 0, "show page `N`, of 50 rows with movers first (default: the first, or all as JSON or CSV)")
	return out.offerCSV(command)
}

func (a *app) applyCommand() *cobra.Command {
	var digest string
	command := a.concludeCommand("apply", "Make a finished re-score's gradings current in its target round", client.Fields{"digest": &digest})
	command.Flags().StringVar(&digest, "digest", "", "refuse unless the preview still has this `DIGEST`")
	refuseEmpty(command.Flags(), "digest")
	return command
}

func (a *app) concludeCommand(verb, short string, fields client.Fields) *cobra.Command {
	var o order
	return o.register(a.adminCommand(verb+" ID", short, "graderd rescore "+verb+` 1 --why "agreed by the organisers"`, cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			id, err := parseNumber("rescore", args[0])
			if err != nil {
				return err
			}
			var r contest.Rescore
			if err := o.send(ctx, api, fmt.Sprint("/rescores/", id, "/", verb), fields, &r); err != nil {
				return err
			}
			say("Re-score %d is %s.", id, r.State)
			return nil
		}))
}
