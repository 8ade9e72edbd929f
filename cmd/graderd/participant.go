package main

import (
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
)

func (a *app) participantCommand() *cobra.Command {
	return group("participant", "List, rename and merge participants, and grant them more", tableCommand(a, api.ListParticipants, api.Page{}, table[contest.Participant]{
		use: "list", example: "graderd participant list",
		header: "PARTICIPANT\tSUBMISSIONS\tTOKENS\tEARLIER NAMES\tNOTES",
		row: func(p contest.Participant) []any {
			return []any{p.Name, p.Submissions, p.Tokens, strings.Join(p.Aliases, ", "), strings.Join(report.TeamNotes(p), "; ")}
		},
	}))
}
