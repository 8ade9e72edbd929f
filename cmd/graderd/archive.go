package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
)

func (a *app) archiveCommand() *cobra.Command {
	var request api.SubmissionID
	var output string
	spec := usage(api.GetArchive.Endpoint, "archive ID", "graderd archive 1234 --output 1234.tar.gz")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		download, err := client.Call(ctx, grader, api.GetArchive, request)
		if err != nil {
			return err
		}
		file, err := os.Create(output)
		if err != nil {
			return contest.Refuse("--output: %w", err)
		}
		return errors.Join(download.Write(file), file.Close())
	})
	command.Flags().StringVar(&output, "output", "", "the `FILE` to write")
	require(command, "output")
	return command
}
