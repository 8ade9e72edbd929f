package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"graderd/internal/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.command("doctor", "Check that this host can grade, and prove each guard with a canary entry", "graderd doctor", cobra.NoArgs,
		func(ctx context.Context, _ []string) error {
			findings := doctor.Examine(ctx, a.config, a.log)
			err := printList(out, findings, "CHECK\tRESULT\tDETAIL", func(f doctor.Finding) []any {
				if f.OK {
					return []any{f.Check, "ok", f.Detail}
				}
				return []any{f.Check, "FAILED", f.Detail + ". Fix: " + f.Fix}
			})
			if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return !f.OK }) {
				return errors.New("this host is not fit to grade")
			}
			return err
		}))
}
