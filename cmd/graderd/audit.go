package main

import (
	"context"

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
)

func (a *app) auditCommand() *cobra.Command {
	var out format
	var limit uint32
	command := a.adminCommand("audit", "List what admins did, latest first", "graderd audit --limit 20", cobra.NoArgs,
		func(ctx context.Context, api client.Client, _ []string) error {
			entries, err := client.List[contest.AuditEntry](ctx, api, "/audit", nil, int(min(limit, client.All)))
			if err != nil {
				return err
			}
			return printList(out, entries, "WHEN\tWHO\tACTION\tSUBJECT\tWHY", func(e contest.AuditEntry) []any {
				return []any{moment(e.At), e.Who, e.Action, e.Subject, e.Why}
			})
		})
	command.Flags().Uint32Var(&limit, "limit", 1000, "list at most `N` entries")
	return out.offerJSON(command)
}
