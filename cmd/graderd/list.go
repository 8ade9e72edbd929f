package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
)

func (a *app) listCommand() *cobra.Command {
	return tableCommand(a, api.ListSubmissions, api.SubmissionsRequest{Trials: true}, table[report.Summary]{
		use: "list", example: "graderd list --round phase2 --status graded --since 2026-03-01\ngraderd list --only trials\ngraderd list --csv > submissions.csv", limit: 1000,
		header: "ID\tPARTICIPANT\tROUND\tFILE\tSENT\tSTATUS\tSCORE\tFAILED MLPS\tNOTE",
		row: func(s report.Summary) []any {
			return []any{s.ID, s.Participant, s.Round, cmp.Or(s.FileName, "-"), moment(s.SubmittedAt), s.StatusWord(), report.Score(s.Score), s.FailedMLPs(), s.Note()}
		},
		csv: func(all []report.Summary, w io.Writer) error { return report.Summaries(all).WriteCSV(w) },
	})
}

func (a *app) quotaCommand() *cobra.Command {
	return showCommand(a, api.GetQuota, &api.QuotaRequest{}, "quota ROUND", "graderd quota phase2")
}

func (a *app) bansCommand() *cobra.Command {
	return tableCommand(a, api.ListBans, api.Page{}, table[contest.Ban]{
		use: "bans", example: "graderd bans",
		header: "PARTICIPANT\tSINCE\tWHY",
		row:    func(b contest.Ban) []any { return []any{b.Participant, moment(b.At), b.Why} },
	})
}

func (a *app) auditCommand() *cobra.Command {
	return tableCommand(a, api.ListAudit, api.AuditRequest{}, table[api.AuditEntry]{
		use: "audit", example: "graderd audit --limit 20\ngraderd audit --action round --about phase2", limit: 1000,
		header: "WHEN\tWHO\tACTION\tSUBJECT\tDETAIL\tWHY\tPAGES",
		row: func(e api.AuditEntry) []any {
			var pages []string
			for _, link := range e.Links {
				pages = append(pages, link.Path)
			}
			return []any{moment(e.At), e.Who, e.Action, e.Subject, e.Detail, e.Why, strings.Join(pages, " ")}
		},
	})
}
