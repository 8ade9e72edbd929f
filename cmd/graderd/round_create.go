package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/dataset"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/sharing"
	"graderd/store"
)

// A roundPlan is a round as the command line gives it.
type roundPlan struct {
	source         suiteFlags
	sealedDataset  string
	public, sealed []string
	exists         bool // the round does, so that this only restores its weights
}

func (a *app) roundCreateCommand() *cobra.Command {
	var (
		plan     roundPlan
		settings api.SettingChanges
		risk     api.TruthRisk
		round    contest.Round
		closed   bool
		act      store.Act
		out      format
	)
	command := a.storeCommand("create NAME", "Create a round: a rulebook, a suite of MLPs and a number of cores",
		"graderd round create phase2 --rules v2-phase2 --dataset ./my-dataset --public full:0-49 --sealed full:50-99", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			round.Name, round.Settings, round.PublicTruth = args[0], settings.Apply(contest.Settings{}), risk.PublicTruth
			if closed {
				round.ClosesAt = new(time.Now())
			}
			if err := plan.check(round); err != nil {
				return err
			}
			versions, err := a.sharedVersions(ctx, s, act)
			if err != nil {
				return err
			}
			_, err = s.Round(ctx, round.Name)
			plan.exists = err == nil
			suite, err := a.importSuite(ctx, plan, versions, &round)
			if err != nil {
				return err
			}
			// The weights go first, so that no host ever has a shard without them.
			if err := a.withFiles(ctx, s, func(files sharing.Files) error { return shareWeights(ctx, files, suite) }); err != nil {
				return err
			}
			if round, err = rounds.Create(ctx, s, act, round, suite); err != nil {
				return err
			}
			say("Round %s has %d public and %d sealed MLPs under %s.", round.Name, round.Public.Count, round.Sealed.Count, round.Rules.Name)
			describeTruth(round)
			warnings, err := rounds.Warnings(ctx, s.Queries, round.Name)
			warn(warnings)
			return errors.Join(err, out.print(round, func(io.Writer) error { return nil }))
		})
	plan.source.register(command)
	flags := command.Flags()
	flags.StringSliceVar(&plan.public, "public", []string{""}, "the public `MLPS`: splits or ranges, such as full:0-49")
	flags.Lookup("public").DefValue = "the dataset's default split"
	flags.StringSliceVar(&plan.sealed, "sealed", nil, "the `MLPS` of which participants learn only counts, until the round is unsealed")
	flags.StringVar(&plan.sealedDataset, "sealed-dataset", "", "take the sealed MLPs from this `FOLDER` or repository")
	flags.IntVar(&round.Cores, "cores", 1, "give each worker `N` cores")
	flags.BoolVar(&closed, "closed", false, "take no submissions, as for the target of a re-score")
	flags.BoolVar(&round.Final, "final", false, "make a final: it has only --sealed MLPs, and a re-score fills it")
	requestFlags(command, &risk)
	requestFlags(command, &settings)
	command.MarkFlagsMutuallyExclusive("final", "public")
	return audited(out.offerJSON(command), &act)
}

// check refuses what it can before the long import, and takes a final's default public MLPs away.
func (p *roundPlan) check(round contest.Round) error {
	if round.Final {
		if p.public = nil; len(p.sealed) == 0 {
			return contest.Refuse("name a final's MLPs with --sealed")
		}
	}
	return errors.Join(contest.CheckRoundName(round.Name), round.Settings.Check())
}

func describeTruth(round contest.Round) {
	if round.Public.Count > 0 {
		say("The public MLPs' truth is from %s.", report.Noise(round.Public.Noise))
	}
	if round.Sealed.Count > 0 {
		say("The sealed MLPs' truth is from %s.", report.Noise(round.Sealed.Noise))
	}
	warnOfNoise(&round.Rules, round.Public.Noise, round.Sealed.Noise)
}

// importSuite fills in the round's rules and its two parts, and returns their MLPs.
func (a *app) importSuite(ctx context.Context, plan roundPlan, versions []string, round *contest.Round) (suite []contest.MLP, err error) {
	var public, sealed *dataset.Dataset
	if round.Rules, public, err = a.openSuite(ctx, plan.source, versions); err != nil {
		return nil, err
	}
	round.Dataset, sealed = public.Source, public
	if plan.sealedDataset != "" {
		if len(plan.sealed) == 0 {
			return nil, contest.Refuse("name the MLPs of --sealed-dataset with --sealed")
		}
		if _, sealed, err = a.openSuite(ctx, suiteFlags{plan.source.rules, plan.sealedDataset}, versions); err != nil {
			return nil, err
		}
	}
	if sealed.Source != public.Source {
		round.Sealed.Dataset = sealed.Source
	}

	if !plan.exists {
		if err := plan.checkSecrecy(ctx, public, sealed, round); err != nil {
			return nil, err
		}
	}

	return plan.importParts(ctx, public, sealed, round)
}

// importParts fills in the round's two parts from their datasets.
func (p roundPlan) importParts(ctx context.Context, public, sealed *dataset.Dataset, round *contest.Round) (suite []contest.MLP, err error) {
	type pick struct {
		data *dataset.Dataset
		dataset.Range
	}
	var picks []pick
	for i, spec := range slices.Concat(p.public, p.sealed) {
		data, part := public, &round.Public
		if i >= len(p.public) {
			data, part = sealed, &round.Sealed
		}
		r, err := data.Select(strings.TrimSpace(spec))
		if err != nil {
			return nil, err
		}
		picks = append(picks, pick{data, r})
		part.Ranges, part.Count = append(part.Ranges, fmt.Sprintf("%s:%d-%d", r.Split, r.First, r.First+r.Count-1)), part.Count+r.Count
	}
	for _, picked := range picks {
		mlps, err := picked.data.Import(ctx, picked.Range)
		if err != nil {
			return nil, err
		}
		suite = append(suite, mlps...)
	}
	if round.Public.Count > 0 {
		round.Public.Noise = public.Noise(suite[:round.Public.Count])
	}
	if round.Sealed.Count > 0 {
		round.Sealed.Noise = sealed.Noise(suite[round.Public.Count:])
	}
	return suite, refuseRepeats(suite)
}

// checkSecrecy notes which of the round's parts anyone can download. It comes before the long import.
func (p roundPlan) checkSecrecy(ctx context.Context, public, sealed *dataset.Dataset, round *contest.Round) (err error) {
	if len(p.public) > 0 {
		if round.Public.Published, err = public.Published(ctx); err != nil {
			return err
		}
	}
	if len(p.sealed) > 0 {
		if err := sealed.CheckSealable(); err != nil {
			return err
		}
		if round.Sealed.Published, err = sealed.Published(ctx); err != nil {
			return err
		}
	}
	return rounds.CheckTruth(*round, time.Now(), "add --public-truth")
}

func refuseRepeats(suite []contest.MLP) error {
	seen := map[string]bool{}
	for _, mlp := range suite {
		if seen[mlp.WeightsSHA256] {
			return contest.Refuse("MLP %s:%d is in the suite twice; give --public and --sealed ranges that do not overlap", mlp.Split, mlp.Index)
		}
		seen[mlp.WeightsSHA256] = true
	}
	return nil
}

func shareWeights(ctx context.Context, files sharing.Files, suite []contest.MLP) error {
	var shared map[string]bool
	err := patiently(ctx, func(ctx context.Context) (err error) {
		shared, err = files.List(ctx)
		return err
	})
	if err != nil {
		return err
	}
	bar := newBar("Sharing weights", len(suite))
	defer bar.Close()
	for _, mlp := range suite {
		if !shared[mlp.WeightsSHA256] {
			if err := patiently(ctx, func(ctx context.Context) error { return files.Share(ctx, mlp.WeightsSHA256, mlp.WeightsPath) }); err != nil {
				return fmt.Errorf("give the hosts the weights: %w", err)
			}
		}
		if err := files.Adopt(mlp.WeightsSHA256, mlp.WeightsPath); err != nil {
			return err
		}
		_ = bar.Add(1)
	}
	return nil
}
