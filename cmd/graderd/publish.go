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

	"github.com/spf13/cobra"

	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/publish"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/metering"
	"graderd/store"
)

func (a *app) publishCommand() *cobra.Command {
	var (
		output string
		act    store.Act
		out    format
	)
	// write fills a draft, so that the folder is whole or absent.
	write := func(ctx context.Context, fill func(draft string) error) error {
		if entries, _ := os.ReadDir(output); len(entries) > 0 {
			return contest.Refuse("%s is not empty; name a new folder", output)
		}
		draft, err := publish.NewDraft(filepath.Dir(filepath.Clean(output)))
		if err != nil {
			return contest.Refuse("--output: %w", err)
		}
		defer draft.Close()
		if err := fill(draft.Dir); err != nil {
			return err
		}
		verdict, err := verify(ctx, draft.Dir)
		if err != nil {
			return err
		}
		if !verdict.OK {
			return fmt.Errorf("the folder would not pass `graderd verify`: %s", verdict.Problems[0])
		}
		if err := syscall.Rename(draft.Dir, output); err != nil { // unlike os.Rename, it replaces an empty folder
			return contest.Refuse("--output: %s: %w", output, err)
		}
		return out.print(verdict, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "Published %d entries on %d MLPs. Announce this digest along with the folder:\n%s\n", verdict.Entries, verdict.MLPs, digests(verdict))
			return err
		})
	}
	command := a.eitherCommand("publish ROUND", "Write an unsealed round as a static folder that anyone can check", "graderd publish final --output results", cobra.ExactArgs(1),
		func(ctx context.Context, api client.Client, args []string) error {
			defer sayNotes(ctx, api, args[0])
			return write(ctx, func(draft string) error { return downloadRound(ctx, api, act, args[0], draft) })
		},
		func(ctx context.Context, s *store.Store, args []string) error {
			defer sayNotes(ctx, a.localAPI(s), args[0])
			return write(ctx, func(draft string) error { return writeRound(ctx, s, act, args[0], draft) })
		})
	command.Flags().StringVar(&output, "output", "", "the `FOLDER` to make")
	refuseEmpty(command.Flags(), "output")
	require(command, "output")
	return audited(out.offerJSON(command), &act)
}

// sayNotes passes on what an admin should know before announcing a round's results.
func sayNotes(ctx context.Context, api client.Client, round string) {
	checked, _ := client.Get[rounds.Report](ctx, api, client.Path("rounds", round, "check"), nil) // publishing has reported any failure
	for _, note := range checked.Notes {
		say("WARNING: %s", note)
	}
}

// digests is a folder's digest, followed by that of the folder which it replaces.
func digests(verdict publish.Verification) string {
	if verdict.Replaces == "" {
		return verdict.Digest
	}
	return fmt.Sprintf("%s\nIt replaces the results that were published with the digest %s.", verdict.Digest, verdict.Replaces)
}

func writeRound(ctx context.Context, s *store.Store, act store.Act, round, dir string) error {
	publication, err := publish.Prepare(ctx, s, round, metering.BuiltIn())
	if err != nil {
		return err
	}
	_, err = publication.Write(ctx, act, func(name string, data []byte) error {
		path := filepath.Join(dir, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
	})
	return err
}

func downloadRound(ctx context.Context, api client.Client, act store.Act, round, dir string) error {
	file, err := os.CreateTemp(dir, ".download-") // in the draft, so that it is cleared away with that
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(api.Post(ctx, client.Path("rounds", round, "publish"), nil, client.Fields{"why": act.Why}, file), file.Close()); err != nil {
		return err
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil {
		return err
	}
	defer archive.Close()
	return os.CopyFS(dir, archive)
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
	return out.offerJSON(a.command("verify FOLDER|ZIP", "Recompute every score and rank of a published folder or its zip file, and name what was changed", "graderd verify results\ngraderd verify final.zip", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			verdict, err := verify(ctx, args[0])
			if err != nil {
				return err
			}
			err = out.print(verdict, func(w io.Writer) error {
				lines := []string{fmt.Sprintf("Round %s is sound: the scores and ranks of %d entries follow from their predictions on %d MLPs.", verdict.Round, verdict.Entries, verdict.MLPs),
					"Its digest should be the one that the organisers announced:", digests(verdict)}
				if !verdict.OK {
					lines = append([]string{fmt.Sprintf("The folder has %d problem(s):", verdict.Count)}, verdict.Problems[:min(len(verdict.Problems), mostProblems)]...)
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
