package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
)

func (a *app) rescoreCommand() *cobra.Command {
	return group("rescore", "Grade a round's submissions again, then preview, apply or undo the result",
		a.rescoreStartCommand(), a.rescoreListCommand(), a.rescoreShowCommand())
}

func (a *app) rescoreStartCommand() *cobra.Command {
	var (
		request api.StartRequest
		wait    bool
		out     format
	)
	spec := usage(api.StartRescore.Endpoint, "start", "graderd rescore start --from phase1 --to phase1-again --best --wait")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		r, err := client.Call(ctx, grader, api.StartRescore, request)
		if err != nil {
			return err
		}
		return followRescore(ctx, grader, r, wait, out)
	})
	command.Flags().BoolVar(&wait, "wait", false, "wait until all its gradings have ended")
	return out.offerJSON(command)
}

// followRescore prints a re-score that has just started, or with wait, once it has finished.
func followRescore(ctx context.Context, grader client.Client, r contest.Rescore, wait bool, out format) (err error) {
	if wait {
		say("Re-score %d has started. It goes on if you interrupt this command.", r.ID)
		r, err = awaitRescore(ctx, grader, r.ID)
		if err != nil {
			return err
		}
	}
	return out.print(r, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "Re-score %d: %d of %s ended. Preview it with `graderd rescore show %[1]d`.\n",
			r.ID, r.Ended, english.Plural(r.Total, "grading has", "gradings have"))
		return err
	})
}

func awaitRescore(ctx context.Context, grader client.Client, id int64) (r contest.Rescore, err error) {
	bar := newBar("Re-scoring", 1)
	defer bar.Close()
	err = poll(ctx, grader, func() (bool, error) {
		r, err = client.Call(ctx, grader, api.GetProgress, api.RescoreID{ID: id})
		if err != nil {
			return false, err
		}
		bar.ChangeMax(r.Total)
		_ = bar.Set(r.Ended)
		if r.Parked > 0 && r.Ended+r.Late+r.Parked == r.Total {
			return true, fmt.Errorf("in re-score %d, %s parked; `graderd queue` says why", id, english.Plural(r.Parked, "grading is", "gradings are"))
		}
		return r.Finished(), nil
	})
	return r, err
}

func (a *app) rescoreListCommand() *cobra.Command {
	return tableCommand(a, api.ListRescores, api.Page{}, table[contest.Rescore]{
		use: "list", example: "graderd rescore list", limit: 1000,
		header: "ID\tFROM\tTO\tSTATE\tENDED\tSTARTED\tWHY",
		row: func(r contest.Rescore) []any {
			return []any{r.ID, r.From, r.To, r.State, fmt.Sprintf("%d of %d", r.Ended, r.Total), moment(r.CreatedAt), r.Why}
		},
	})
}

func (a *app) rescoreShowCommand() *cobra.Command {
	var (
		request api.PreviewRequest
		page    uint16
		out     format
	)
	spec := usage(api.GetPreview.Endpoint, "show ID", "graderd rescore show 1")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		if page > 0 || out == (format{}) {
			request.Page = numberedPage(page)
		}
		preview, err := client.Call(ctx, grader, api.GetPreview, request)
		if err != nil {
			return err
		}
		defer sayIfMore(preview.Paging)
		return out.printSheet(preview.Preview)
	})
	command.Flags().Uint16Var(&page, "page", 0, "show page `N`, of 50 rows with movers first (default: the first, or all as JSON or CSV)")
	return out.offerCSV(command)
}
