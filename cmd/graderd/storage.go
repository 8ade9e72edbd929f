package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/sharing"
	"graderd/store"
)

func (a *app) storageCommand() *cobra.Command {
	command := showCommand(a, api.GetStorage, &struct{}{}, "storage", "graderd storage")
	command.AddCommand(a.moveCommand())
	return command
}

func (a *app) moveCommand() *cobra.Command {
	var act store.Act
	var out format
	command := a.storeCommand("move", "Move the contest's files to the bucket of storage.url, while it goes on; it may be interrupted and repeated",
		"graderd storage move", cobra.NoArgs, func(ctx context.Context, s *store.Store, _ []string) error {
			var moved contest.Amount
			bar := newBar("Moving files", -1)
			err := a.withFiles(ctx, s, func(files sharing.Files) error {
				defer bar.Close()
				return files.Move(ctx, act, func(bytes int64) {
					moved.Count, moved.Bytes = moved.Count+1, moved.Bytes+bytes
					_ = bar.Add(1)
				})
			})
			if err != nil {
				return err
			}
			return out.print(moved, func(w io.Writer) error {
				_, err := fmt.Fprintf(w, "Moved %s, of %s, to %s.\n", english.Plural(int(moved.Count), "file", ""), humanize.IBytes(uint64(moved.Bytes)), a.config.Storage.URL)
				return err
			})
		})
	return out.offerJSON(audited(command, &act))
}
