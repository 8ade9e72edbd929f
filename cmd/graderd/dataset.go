package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/dataset"
	"graderd/internal/host"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/metering"
)

// suiteFlags name a rulebook and a dataset of its shape.
type suiteFlags struct{ rules, dataset string }

func (f *suiteFlags) register(command *cobra.Command) {
	command.Flags().StringVar(&f.rules, "rules", "", fmt.Sprintf("a rulebook's `NAME` %v or file", rulebook.BuiltIn()))
	command.Flags().StringVar(&f.dataset, "dataset", "", "a baked dataset's `FOLDER`, or hf://OWNER/REPO@TAG")
	require(command, "rules", "dataset")
}

func (a *app) openSuite(ctx context.Context, f suiteFlags, versions []string) (contest.Rulebook, *dataset.Dataset, error) {
	rules, err := rulebook.Load(f.rules, versions)
	if err != nil {
		return rules, nil, err
	}
	data, err := a.openDataset(ctx, f.dataset)
	if err != nil {
		return rules, nil, err
	}
	return rules, data, rulebook.CheckShape(rules, data.Width, data.Depth)
}

func (a *app) openDataset(ctx context.Context, source string) (*dataset.Dataset, error) {
	return dataset.Open(ctx, source, dataset.Options{CacheDir: a.config.CacheDir, Progress: os.Stderr})
}

func (a *app) datasetCommand() *cobra.Command {
	return group("dataset", "Bake and inspect datasets", a.bakeCommand(), a.datasetListCommand(), a.datasetShowCommand())
}

func (a *app) datasetListCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.command("list", "List the datasets that this host has imported", "graderd dataset list", cobra.NoArgs,
		func(context.Context, []string) error {
			cached, err := dataset.List(dataset.Options{CacheDir: a.config.CacheDir})
			if err != nil {
				return err
			}
			return printList(out, cached, "DATASET\tSHAPE\tIMPORTED\tSIZE\tCACHE FOLDER", func(c dataset.Cached) []any {
				var splits []string
				for _, split := range c.Splits {
					splits = append(splits, fmt.Sprintf("%s: %d of %d", split.Name, split.Imported, split.MLPs))
				}
				return []any{c.Source, fmt.Sprintf("%dx%d", c.Width, c.Depth), strings.Join(splits, ", "), humanize.IBytes(uint64(c.Bytes)), c.Folder}
			})
		}))
}

func (a *app) datasetShowCommand() *cobra.Command {
	var out format
	var named string
	command := a.command("show DATASET", "Check a folder or hf://OWNER/REPO@TAG, and show its shape, its splits and how good its truth is",
		"graderd dataset show ./my-dataset", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
			d, err := a.openDataset(ctx, args[0])
			if err != nil {
				return err
			}
			rules := rulebook.ForShape(d.Width, d.Depth)
			if named != "" {
				rules = new(contest.Rulebook)
				if *rules, err = rulebook.Load(named, a.localVersions()); err != nil {
					return err
				}
			}
			rows := [][]any{{"Dataset", d.Source}, {"Shape", fmt.Sprintf("%dx%d", d.Width, d.Depth)}, {"Seed protocol", d.SeedProtocol}}
			noises := map[string]contest.Noise{}
			for _, split := range slices.Sorted(maps.Keys(d.Splits)) {
				if noises[split], err = d.SampleNoise(ctx, split); err != nil {
					return err
				}
				rows = append(rows, []any{"Split " + split, fmt.Sprint(d.Splits[split], " MLPs, with truth from ", report.Noise(noises[split]))})
			}
			defer warnOfNoise(rules, contest.Noise{Samples: d.Samples})
			described := map[string]any{
				"source": d.Source, "width": d.Width, "depth": d.Depth, "seed_protocol": d.SeedProtocol, "splits": d.Splits, "n_samples": d.Samples, "truth": noises,
			}
			return out.print(described, func(w io.Writer) error { return report.Table(w, rows...) })
		})
	command.Flags().StringVar(&named, "rules", "", "weigh the truth's noise against this rulebook's `NAME` or file (default: the built-in one of that shape)")
	return out.offerJSON(command)
}

// warnOfNoise warns once, of the first truth that deserves it.
func warnOfNoise(rules *contest.Rulebook, noises ...contest.Noise) {
	for _, noise := range noises {
		if warning := report.NoiseWarning(noise, rules); warning != "" {
			say("WARNING: %s", warning)
			return
		}
	}
}

func (a *app) bakeCommand() *cobra.Command {
	var (
		recipe        dataset.Recipe
		seeds, output string
		home          homeFlags
	)
	command := a.command("bake", "Make a dataset of random MLPs, with truth from Monte Carlo sampling",
		"graderd dataset bake --n-mlps 4 --n-samples 10000 --width 1024 --depth 16 --output ./my-dataset", cobra.NoArgs,
		func(ctx context.Context, _ []string) (err error) {
			if seeds != "" {
				if recipe.Seeds, err = dataset.ReadSeeds(seeds); err != nil {
					return err
				}
			}
			if home.on {
				return a.withHome(ctx, home, contest.Software{Flopscope: metering.Versions()[0]}, runtime.NumCPU(), func(h *host.Home) error {
					python := func(ctx context.Context, script string, args []string, out io.Writer) error {
						return h.RunNumpy(ctx, h.Cores, script, args, out)
					}
					return dataset.Bake(ctx, python, recipe, output, os.Stderr)
				})
			}
			return a.withHost(ctx, func(h *host.Host) error {
				python := func(ctx context.Context, script string, args []string, out io.Writer) error {
					slot, err := h.TakeSlot(ctx, len(h.Cores))
					if err != nil {
						return err
					}
					defer slot.Release()
					return h.RunNumpy(ctx, slot.Cores, script, args, out)
				}
				return dataset.Bake(ctx, python, recipe, output, os.Stderr)
			})
		})
	flags := command.Flags()
	flags.IntVar(&recipe.MLPs, "n-mlps", 0, "make `N` MLPs")
	flags.IntVar(&recipe.Samples, "n-samples", 0, "draw `N` inputs for each MLP's truth")
	flags.IntVar(&recipe.Width, "width", 0, "`N` neurons in a layer")
	flags.IntVar(&recipe.Depth, "depth", 0, "`N` layers")
	flags.StringVar(&recipe.Split, "split", "public", "the split's `NAME`")
	flags.StringVar(&seeds, "mlp-seeds", "", "a `FILE` with a JSON array of one seed for each MLP (default: random seeds)")
	flags.StringVar(&output, "output", "", "the `FOLDER` to make")
	home.register(command, "bake with this machine's Python, with no root")
	require(command, "n-mlps", "n-samples", "width", "depth", "output")
	return command
}
