package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/dustin/go-humanize/english"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"graderd/internal/backup"
	"graderd/internal/blob"
	"graderd/internal/contest"
	"graderd/internal/sharing"
	"graderd/queue"
	"graderd/store"
)

func (a *app) backupCommand() *cobra.Command {
	var act store.Act
	var out format
	command := a.storeCommand("backup FILE", "Write the whole contest to one file, while it goes on", "graderd backup contest.backup", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			return a.withFiles(ctx, s, func(files sharing.Files) error {
				path, summary, err := writeBackup(ctx, files, args[0])
				if err != nil {
					return err
				}
				if err := s.Change(ctx, "note the backup", func(tx store.Tx) error { return tx.Audit(ctx, act, "backup", path) }); err != nil {
					return err
				}
				say("Wrote %s, with the weights of %s. It holds sealed MLPs and their truth, so guard it.", path, english.Plural(summary.Weights, "MLP", "MLPs"))
				return out.printBackup(summary)
			})
		})
	return out.offerJSON(audited(command, &act))
}

// writeBackup leaves the file whole, or as it was. A backup that lacks something goes beside an earlier one, which may have the only copy.
func writeBackup(ctx context.Context, files sharing.Files, path string) (written string, none backup.Summary, err error) {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !backup.IsOne(path)) {
		return "", none, contest.Refuse("%s exists, and is no backup; name a new file", path)
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return "", none, contest.Refuse("cannot write %s: %w", path, err)
	}
	defer func() { _ = draft.Cleanup() }()
	buffered := bufio.NewWriterSize(draft, 1<<20)
	summary, err := backup.Write(ctx, files, buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		return "", none, fmt.Errorf("write %s: %w", path, err)
	}
	if len(summary.Lost) > 0 && backup.IsOne(path) {
		path += ".incomplete"
		return path, summary, cmp.Or(draft.Sync(), os.Rename(draft.Name(), path))
	}
	return path, summary, draft.CloseAtomicallyReplace()
}

// printBackup also sets the exit status of a backup that lacks something.
func (f *format) printBackup(s backup.Summary) error {
	s.Sequences = nil
	if err := f.print(s, func(io.Writer) error { return nil }); err != nil || len(s.Lost) == 0 {
		return err
	}
	say("WARNING: the backup lacks %s, such as %s, which the contest had lost. For weights, run the round's `graderd round create` again.",
		english.Plural(len(s.Lost), "file", ""), s.Lost[0])
	return errFailed
}

func (a *app) restoreCommand() *cobra.Command {
	var (
		act       store.Act
		checkOnly bool
		out       format
	)
	command := a.command("restore FILE", "Check a backup, and bring its contest back into an empty state, with no daemon running",
		"graderd restore contest.backup\ngraderd restore contest.backup --check", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return contest.Refuse("%w", err)
			}
			defer file.Close()
			checked, err := backup.Check(ctx, file)
			if err != nil {
				return err
			}
			say("%s is a sound backup of %s.", args[0], moment(checked.TakenAt))
			if checkOnly {
				return out.printBackup(checked.Summary)
			}
			debug.SetMemoryLimit(96 << 20) // the private NATS would keep much of the weights as garbage
			err = a.withOwnServices(ctx, func(s *store.Store, q *queue.Queue) error {
				if err := patiently(ctx, q.Prepare); err != nil {
					return err
				}
				return checked.Restore(ctx, blob.Shared{Store: s, Queue: q}, act)
			})
			if err != nil {
				return err
			}
			say("The contest is restored. Start the daemon, and have the pipeline send again what it sent after the backup.")
			return out.printBackup(checked.Summary)
		})
	command.Flags().BoolVar(&checkOnly, "check", false, "only check the file")
	return out.offerJSON(audited(command, &act))
}
