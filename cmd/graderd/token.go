package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/store"
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage the tokens of the pages and the API", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var (
		role string
		act  store.Act
		out  format
	)
	command := a.storeCommand("create NAME", "Print a new token. A participant's NAME is the one that they submit under",
		"graderd token create team-a\ngraderd token create organiser --role admin", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			name, err := contest.PersonName(args[0])
			if err != nil {
				return err
			}
			names, err := s.Names(ctx)
			if err != nil {
				return err
			}
			id, secret, err := people.CreateToken(ctx, s, act, contest.Role(role), name)
			if err != nil {
				return err
			}
			say("Token %d is for the %s %s. It is shown only this once.", id, role, name)
			for _, warning := range people.Lookalikes(name, names) {
				say("WARNING: %s", warning)
			}
			return out.print(map[string]any{"id": id, "role": role, "name": name, "token": secret}, func(w io.Writer) error {
				_, err := fmt.Fprintln(w, secret)
				return err
			})
		})
	command.Flags().StringVar(&role, "role", string(contest.RoleParticipant), "the `ROLE`: participant, pipeline or admin")
	return audited(out.offerJSON(command), &act)
}

func (a *app) tokenListCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.storeCommand("list", "List the tokens, without their secrets", "graderd token list", cobra.NoArgs,
		func(ctx context.Context, s *store.Store, _ []string) error {
			tokens, err := s.Tokens(ctx)
			if err != nil {
				return err
			}
			return printList(out, tokens, "ID\tROLE\tNAME\tCREATED\tREVOKED", func(t contest.Token) []any {
				return []any{t.ID, t.Role, t.Name, moment(t.CreatedAt), t.Revoked}
			})
		}))
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	var act store.Act
	return audited(a.storeCommand("revoke ID", "Revoke a token, with effect from its next request", `graderd token revoke 3 --why "it was posted in a forum"`, cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return contest.Refuse("%q is not the number of a token; `graderd token list` has them", args[0])
			}
			err = people.RevokeToken(ctx, s, act, id)
			if err == nil {
				say("Token %d is revoked.", id)
			}
			return err
		}), &act)
}
