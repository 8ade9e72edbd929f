package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/publish"
	"graderd/internal/report"
)

func (a *app) publishCommand() *cobra.Command {
	var (
		request api.PublishRequest
		output  string
		out     format
	)
	spec := usage(api.Publish.Endpoint, "publish ROUND", "graderd publish final --output results")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		defer func() {
			checked, _ := client.Call(ctx, grader, api.CheckRound, request.RoundName) // publishing has reported any failure
			warn(checked.Notes)
		}()
		verdict, err := publishTo(ctx, grader, request, output)
		if err != nil {
			return err
		}
		return out.print(verdict, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "Published %s on %s. Announce this digest along with the folder:\n%s\n",
				english.Plural(verdict.Entries, "entry", ""), english.Plural(verdict.MLPs, "MLP", "MLPs"), digests(verdict))
			return err
		})
	})
	command.Flags().StringVar(&output, "output", "", "the `FOLDER` to make")
	refuseEmpty(command.Flags(), "output")
	require(command, "output")
	return out.offerJSON(command)
}

// publishTo fills a draft, so that the folder is whole or absent.
func publishTo(ctx context.Context, grader client.Client, request api.PublishRequest, output string) (none publish.Verification, err error) {
	if entries, _ := os.ReadDir(output); len(entries) > 0 {
		return none, contest.Refuse("%s is not empty; name a new folder", output)
	}
	draft, err := publish.NewDraft(filepath.Dir(filepath.Clean(output)))
	if err != nil {
		return none, contest.Refuse("--output: %w", err)
	}
	defer draft.Close()
	download, err := client.Call(ctx, grader, api.Publish, request)
	if err != nil {
		return none, err
	}
	if err := unzip(download, draft.Dir); err != nil {
		return none, err
	}
	verdict, err := verify(ctx, draft.Dir)
	if err != nil {
		return none, err
	}
	if !verdict.OK {
		return none, fmt.Errorf("the folder would not pass `graderd verify`: %s", verdict.Problems[0])
	}
	if err := syscall.Rename(draft.Dir, output); err != nil { // unlike os.Rename, it replaces an empty folder
		return none, contest.Refuse("--output: %s: %w", output, err)
	}
	return verdict, nil
}

func unzip(download api.Download, dir string) error {
	file, err := os.CreateTemp(dir, ".download-") // in the draft, so that it is cleared away with that
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(download.Write(file), file.Close()); err != nil {
		return err
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil {
		return err
	}
	defer archive.Close()
	return os.CopyFS(dir, archive)
}

// digests is a folder's digest, followed by that of the folder which it replaces.
func digests(verdict publish.Verification) string {
	if verdict.Replaces == "" {
		return verdict.Digest
	}
	return fmt.Sprintf("%s\nIt replaces the results that were published with the digest %s.", verdict.Digest, verdict.Replaces)
}

// verify does not wait for the check after an interrupt. That only reads, and ends with the process.
func verify(ctx context.Context, dir string) (verdict publish.Verification, err error) {
	done := make(chan publish.Verification, 1)
	go func() { done <- publish.Verify(dir) }()
	select {
	case verdict = <-done:
	case <-ctx.Done():
	}
	return verdict, ctx.Err()
}

func (a *app) verifyCommand() *cobra.Command {
	const mostProblems = 50
	var out format
	return out.offerJSON(a.command("verify FOLDER|ZIP", "Recompute every score and rank of published results, and name what was changed",
		"graderd verify results\ngraderd verify final.zip", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			verdict, err := verify(ctx, args[0])
			if err != nil {
				return err
			}
			err = out.print(verdict, func(w io.Writer) error {
				lines := []string{fmt.Sprintf("Round %s is sound: the scores and ranks of %s follow from the predictions on %s.", verdict.Round, english.Plural(verdict.Entries, "entry", ""), report.MLPs(verdict.MLPs)),
					"Its digest should be the one that the organisers announced:", digests(verdict)}
				if !verdict.OK {
					lines = append([]string{"The folder has " + english.Plural(verdict.Count, "problem", "") + ":"}, verdict.Problems[:min(len(verdict.Problems), mostProblems)]...)
				}
				if len(verdict.Problems) > mostProblems {
					lines = append(lines, "--json lists more of them.")
				}
				_, err := fmt.Fprintln(w, report.Plain(strings.Join(lines, "\n")))
				return err
			})
			if err == nil && !verdict.OK {
				return errFailed
			}
			return err
		}))
}
