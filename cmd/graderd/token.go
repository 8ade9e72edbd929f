package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage the tokens of the pages and the API", a.tokenCreateCommand(), a.tokenRosterCommand(), a.tokenListCommand())
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var request api.TokenRequest
	var out format
	spec := usage(api.CreateToken.Endpoint, "create NAME", "graderd token create team-a\ngraderd token create organiser --role admin")
	return out.offerJSON(a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		token, err := client.Call(ctx, grader, api.CreateToken, request)
		if err != nil {
			return err
		}
		tell(api.CreateToken.Outcome(&request, token))
		return out.print(token, func(w io.Writer) error {
			_, err := fmt.Fprintln(w, token.Secret)
			return err
		})
	}))
}

func (a *app) tokenListCommand() *cobra.Command {
	return tableCommand(a, api.ListTokens, api.TokensRequest{}, table[contest.Token]{
		use: "list", example: "graderd token list",
		header: "ID\tROLE\tNAME\tCREATED\tREVOKED",
		row:    func(t contest.Token) []any { return []any{t.ID, t.Role, t.Name, moment(t.CreatedAt), t.Revoked} },
	})
}
