package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"graderd/internal/blob"
	"graderd/internal/contest"
	"graderd/store"
)

func (a *app) archiveCommand() *cobra.Command {
	var output string
	command := a.storeCommand("archive ID", "Save a submission's archive, to read its code. Never run it outside graderd",
		"graderd archive 1234 --output 1234.tar.gz", cobra.ExactArgs(1), func(ctx context.Context, s *store.Store, args []string) error {
			record, err := s.Record(ctx, store.Lookup{Submission: args[0], Hidden: true})
			if err != nil {
				return err
			}
			if kept, err := blob.Archives(s.Queries).Has(ctx, record.Grading.Submission.Archive); !kept {
				return cmp.Or(err, contest.Refuse("the archive of %s used no quota, and is no longer kept", args[0]))
			}
			file, err := os.Create(output)
			if err != nil {
				return contest.Refuse("--output: %w", err)
			}
			return errors.Join(blob.Archives(s.Queries).Copy(ctx, record.Grading.Submission.Archive, file), file.Close())
		})
	command.Flags().StringVar(&output, "output", "", "the `FILE` to write")
	require(command, "output")
	return command
}
