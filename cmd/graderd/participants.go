package main

import (
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
)

func onParticipant(verb string) func(string) (string, client.Fields) {
	return func(name string) (string, client.Fields) {
		return "/participants/" + verb, client.Fields{"participant": name}
	}
}

func (a *app) banCommand() *cobra.Command {
	return toldWhy(a.orderCommand("ban NAME", "Disqualify all of a participant's submissions, and refuse new ones",
		`graderd ban team-x --why "it is a second account"`, "%s is banned.", onParticipant("ban")))
}

func (a *app) unbanCommand() *cobra.Command {
	return a.orderCommand("unban NAME", "Lift a ban, and bring back the scores that it took", `graderd unban team-x --why "the appeal was upheld"`, "%s is no longer banned.", onParticipant("unban"))
}

func (a *app) eraseCommand() *cobra.Command {
	return a.orderCommand("erase NAME", "Delete a participant's submissions, output, tokens and name. This cannot be undone",
		`graderd erase team-x --why "at their request"`, "%s is erased.", onParticipant("erase"))
}

func (a *app) bansCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.adminCommand("bans", "List who is banned", "graderd bans", cobra.NoArgs, func(ctx context.Context, api client.Client, _ []string) error {
		bans, err := client.List[contest.Ban](ctx, api, "/bans", nil, client.All)
		if err != nil {
			return err
		}
		return printList(out, bans, "PARTICIPANT\tSINCE\tWHY", func(b contest.Ban) []any { return []any{b.Participant, moment(b.At), b.Why} })
	}))
}
