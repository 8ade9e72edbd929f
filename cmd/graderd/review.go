package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/store"
)

func (a *app) archiveCommand() *cobra.Command {
	var output string
	command := a.storeCommand("archive ID", "Save a submission's archive, to read its code. Never run it outside graderd",
		"graderd archive 1234 --output 1234.tar.gz", cobra.ExactArgs(1), func(ctx context.Context, s *store.Store, args []string) error {
			record, err := s.Record(ctx, store.Lookup{Submission: args[0]})
			if err != nil {
				return err
			}
			file, err := os.Create(output)
			if err != nil {
				return contest.Refuse("--output: %w", err)
			}
			return errors.Join(s.CopyArchive(ctx, record.Grading.Submission.Archive, file), file.Close())
		})
	command.Flags().StringVar(&output, "output", "", "the `FILE` to write")
	require(command, "output")
	return command
}

func (a *app) disqualifyCommand() *cobra.Command {
	var act store.Act
	command := audited(a.storeCommand("disqualify ID", "Take a submission off every leaderboard, and tell the participant why. Only a re-score with --ids brings it back",
		`graderd disqualify 1234 --why "it hides its residual time"`, cobra.ExactArgs(1), func(ctx context.Context, s *store.Store, args []string) error {
			err := s.Disqualify(ctx, act, args[0])
			if err == nil {
				say("Submission %s is disqualified.", args[0])
			}
			return err
		}), &act)
	command.Flags().Lookup("why").Usage = "the `REASON`, for the participant and the audit log"
	return command
}

func (a *app) reinstateCommand() *cobra.Command {
	var act store.Act
	return audited(a.storeCommand("reinstate ID", "Lift a disqualification. A re-score with --ids then gives the submission a score again",
		`graderd reinstate 1234 --why "the appeal was upheld"`, cobra.ExactArgs(1), func(ctx context.Context, s *store.Store, args []string) error {
			err := s.Reinstate(ctx, act, args[0])
			if err == nil {
				say("Submission %s is no longer disqualified. To give it a score, run `graderd rescore start` with --ids %[1]s.", args[0])
			}
			return err
		}), &act)
}
