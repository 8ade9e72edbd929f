package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/review"
)

func (a *app) reviewCommand() *cobra.Command {
	return group("review", "Go through flagged submissions and copies, and run winners again",
		a.reviewListCommand(), a.reviewShowCommand(), a.reviewCompareCommand(), a.reviewRerunCommand())
}

func (a *app) reviewListCommand() *cobra.Command {
	var (
		request api.ReviewRequest
		page    uint16
		out     format
	)
	spec := usage(api.ListReview.Endpoint, "list", "graderd review list\ngraderd review list --kind copies")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		request.Page = numberedPage(page)
		list, err := client.Call(ctx, grader, api.ListReview, request)
		if err != nil {
			return err
		}
		defer sayIfMore(list.Paging)
		return out.print(list, list.WriteText)
	})
	command.Flags().Uint16Var(&page, "page", 1, "show page `N`, of 50 rows")
	return out.offerJSON(command)
}

func (a *app) reviewShowCommand() *cobra.Command {
	return showCommand(a, api.GetEvidence, &api.GradingID{}, "show ID", "graderd review show 1234")
}

func (a *app) reviewCompareCommand() *cobra.Command {
	return showCommand(a, api.GetSideBySide, &api.PairRequest{}, "compare ID OTHER", "graderd review compare 1234 987")
}

func (a *app) reviewRerunCommand() *cobra.Command {
	var (
		request api.RerunRequest
		wait    bool
		out     format
	)
	spec := usage(api.StartRerun.Endpoint, "rerun ID", `graderd review rerun 1234 --round final --wait --why "it has won"`)
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		r, err := client.Call(ctx, grader, api.StartRerun, request)
		if err != nil {
			return err
		}
		say("It goes on without this command, and `graderd review show %s` says what comes of it.", r.Submission)
		if wait {
			if r, err = awaitRerun(ctx, grader, r.ID); err != nil {
				return err
			}
		}
		if err := out.print(r, r.WriteText); err != nil {
			return err
		}
		if wait && (r.Same == nil || r.Differs()) {
			return fmt.Errorf("submission %s has not repeated its predictions", r.Submission)
		}
		return nil
	})
	command.Flags().BoolVar(&wait, "wait", false, "wait for its end, and exit with 1 unless the predictions are the same")
	return out.offerJSON(command)
}

func awaitRerun(ctx context.Context, grader client.Client, id int64) (r review.Rerun, err error) {
	err = poll(ctx, grader, func() (bool, error) {
		r, err = client.Call(ctx, grader, api.GetRerun, api.RerunID{ID: id})
		return r.Status.Ended() || r.Status == contest.Parked, err
	})
	return r, err
}
