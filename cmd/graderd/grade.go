package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/grader"
	"graderd/internal/host"
	"graderd/internal/report"
	"graderd/internal/scoring"
	"graderd/internal/submission"
)

func (a *app) gradeCommand() *cobra.Command {
	var (
		source       suiteFlags
		split        string
		count, cores int
		home         homeFlags
		out          format
	)
	command := a.command("grade SUBMISSION", "Grade an archive, a folder or one .py file on this machine",
		"graderd grade examples/zeros --rules v2-phase2 --dataset ./my-dataset --n-mlps 10\ngraderd grade ./entry --no-sandbox --rules v2-phase2 --dataset ./my-dataset", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			rules, data, err := a.openSuite(ctx, source, a.localVersions())
			if err != nil {
				return err
			}
			selected, err := data.Select(split)
			if err != nil {
				return err
			}
			if count < 0 || cores < 1 || home.on && cores > runtime.NumCPU() {
				return contest.Refuse("--n-mlps and --cores must be at least 1, and this machine has %d cores", runtime.NumCPU())
			}
			if count > 0 {
				selected.Count = min(count, selected.Count) // as the reference does
			}
			archive, err := pack(args[0])
			if _, missing := errors.AsType[*fs.PathError](err); missing {
				return err
			}
			run := contest.Run{}
			grade := func(h grader.Host, dir string) (err error) {
				job := grader.Job{Rules: rules, Cores: cores, PriceAll: !a.config.Grading.PriceOnce, Rough: home.on, Again: sayWhyAgain}
				if run.Failure, err = job.Extract(archive, dir); err != nil || run.Failure != nil {
					return err
				}
				return filecache.Trusting(func(trust filecache.Trust) (err error) {
					data.Trust = trust
					if job.MLPs, err = data.Import(ctx, selected); err != nil {
						return err
					}
					bar := newBar("Grading", len(job.MLPs))
					defer bar.Close()
					job.Progress = func(done int) { _ = bar.Set(done) }
					run, err = grader.Grade(ctx, h, job)
					return err
				})
			}
			switch run.Failure, err = submission.Invalid(err); {
			case err != nil || run.Failure != nil:
			case home.on:
				err = a.withHome(ctx, home, rules.Software(), cores, func(h *host.Home) error { return grade(h, h.WorkDir) })
			default:
				err = a.withHost(ctx, func(h *host.Host) error { return grade(h, h.MemoryDir) })
			}
			if errors.Is(err, grader.ErrTooBusy) {
				return fmt.Errorf("%w; close other programs or use a faster machine, or add --no-sandbox for a rough result", err)
			}
			if err != nil {
				return err
			}
			r := report.Local(rules, run)
			if home.on {
				r.GuardsOff = host.GuardsOff(rules)
			}
			return out.printReport(r)
		})
	home.register(command, "run the entry as plain processes of yours, with no root; only for code that you trust")
	source.register(command)
	command.Flags().StringVar(&split, "split", "", "the `MLPS` to grade on: a split, or a range such as full:0-49 (default: the dataset's default split)")
	command.Flags().IntVar(&count, "n-mlps", 0, "grade only the first `N` of them")
	command.Flags().IntVar(&cores, "cores", 1, "give each worker `N` cores")
	return out.offerJSON(command)
}

func sayWhyAgain(ruling scoring.Ruling) {
	if ruling.Step == scoring.AgainPriced {
		say("WARNING: %s. That is graderd's fault, so the shard runs again with every operation priced. Please report it.", ruling.Why)
		return
	}
	say("Running a shard again: %s.", ruling.Why)
}

// pack makes the archive of a submission. A path that cannot be read is a refusal around an fs.PathError.
func pack(path string) (*bytes.Buffer, error) {
	var archive bytes.Buffer
	err := submission.Pack(path, &archive)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		err = contest.Refuse("read the submission: %w", err)
	}
	if beside := submission.LeftBehind(path); len(beside) > 0 {
		say("WARNING: %s imports %s, which lies beside it and is not sent along. Name the folder in its place.", path, strings.Join(beside, ", "))
	}
	return &archive, err
}
