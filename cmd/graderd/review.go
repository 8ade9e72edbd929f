package main

import (
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
)

func (a *app) reviewCommand() *cobra.Command {
	return group("review", "Go through flagged submissions and copies", a.reviewListCommand(), a.reviewShowCommand())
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
