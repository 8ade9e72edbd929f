package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/dataset"
	"graderd/internal/dispatch"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/queue"
	"graderd/store"
)

func (a *app) roundCommand() *cobra.Command {
	return group("round", "Create and inspect rounds", a.roundCreateCommand(), a.roundListCommand(), a.roundShowCommand(), a.unsealCommand())
}

func (a *app) roundCreateCommand() *cobra.Command {
	var (
		source         suiteFlags
		public, sealed []string
		round          contest.Round
		act            store.Act
	)
	command := a.storeCommand("create NAME", "Create a round: a rulebook, a suite of MLPs and a number of cores",
		"graderd round create phase2 --rules v2-phase2 --dataset ./my-dataset --public full:0-49 --sealed full:50-99", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) (err error) {
			if err := contest.CheckRoundName(args[0]); err != nil {
				return err
			}
			if round.Cores < 1 || round.Cores > 1024 {
				return contest.Refuse("--cores is %d; it must be from 1 to 1024", round.Cores)
			}
			var data *dataset.Dataset
			if round.Rules, data, err = a.openSuite(ctx, source); err != nil {
				return err
			}
			round.Name, round.Dataset = args[0], data.Source
			suite, err := importSuite(ctx, data, &round, public, sealed)
			if err != nil {
				return err
			}
			// The weights go first, so that no host ever has a shard without them.
			if err := a.withQueue(ctx, func(q *queue.Queue) error { return a.shareWeights(ctx, q, suite) }); err != nil {
				return err
			}
			if err := s.CreateRound(ctx, act, round, suite); err != nil {
				return err
			}
			say("Round %s has %d public and %d sealed MLPs under %s.", round.Name, round.Public.Count, round.Sealed.Count, round.Rules.Name)
			return nil
		})
	source.register(command)
	flags := command.Flags()
	flags.StringSliceVar(&public, "public", []string{""}, "the public `MLPS`: splits or ranges, such as full:0-49")
	flags.Lookup("public").DefValue = "the dataset's default split"
	flags.StringSliceVar(&sealed, "sealed", nil, "the `MLPS` of which participants learn only counts, until the round is unsealed")
	flags.IntVar(&round.Cores, "cores", 1, "give each worker `N` cores")
	return audited(command, &act)
}

// importSuite fills in the round's two parts, and returns their MLPs.
func importSuite(ctx context.Context, data *dataset.Dataset, round *contest.Round, public, sealed []string) (suite []contest.MLP, err error) {
	var ranges []dataset.Range
	for i, spec := range append(public, sealed...) {
		r, err := data.Select(strings.TrimSpace(spec))
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("%s:%d-%d", r.Split, r.First, r.First+r.Count-1)
		for _, other := range ranges {
			if other.Split == r.Split && r.First < other.First+other.Count && other.First < r.First+r.Count {
				return nil, contest.Refuse("some MLPs of %s are in the suite twice; give --public and --sealed ranges that do not overlap", name)
			}
		}
		part := &round.Public
		if i >= len(public) {
			part = &round.Sealed
		}
		ranges, part.Ranges, part.Count = append(ranges, r), append(part.Ranges, name), part.Count+r.Count
	}
	for _, r := range ranges {
		mlps, err := data.Import(ctx, r)
		if err != nil {
			return nil, err
		}
		suite = append(suite, mlps...)
	}
	return suite, nil
}

func (a *app) shareWeights(ctx context.Context, q *queue.Queue, suite []contest.MLP) error {
	files, err := a.openFiles()
	if err != nil {
		return err
	}
	bar := newBar("Sharing weights", len(suite))
	defer bar.Close()
	for _, mlp := range suite {
		share := func(ctx context.Context) error { return dispatch.Share(ctx, q, mlp.WeightsSHA256, mlp.WeightsPath) }
		if err := patiently(ctx, share); err != nil {
			return fmt.Errorf("put the weights in NATS: %w", err)
		}
		if err := files.Adopt(mlp.WeightsSHA256, mlp.WeightsPath); err != nil {
			return err
		}
		_ = bar.Add(1)
	}
	return nil
}

func sealing(r contest.Round) string {
	if r.Unsealed {
		return fmt.Sprint(r.Sealed.Count, " (unsealed)")
	}
	return fmt.Sprint(r.Sealed.Count)
}

func (a *app) roundListCommand() *cobra.Command {
	var out format
	return out.offerJSON(a.storeCommand("list", "List the rounds", "graderd round list", cobra.NoArgs,
		func(ctx context.Context, s *store.Store, _ []string) error {
			rounds, err := s.Rounds(ctx)
			if err != nil {
				return err
			}
			return printList(out, rounds, "ROUND\tRULES\tPUBLIC\tSEALED\tCORES\tDATASET", func(r contest.Round) []any {
				return []any{r.Name, r.Rules.Name, r.Public.Count, sealing(r), r.Cores, r.Dataset}
			})
		}))
}

func (a *app) roundShowCommand() *cobra.Command {
	var out format
	var onlyRules bool
	command := a.storeCommand("show NAME", "Show a round's suite and rulebook", "graderd round show phase2\ngraderd round show phase2 --rules > rules.toml", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			r, err := s.Round(ctx, args[0])
			if err != nil {
				return err
			}
			return out.print(r, func(w io.Writer) error {
				if !onlyRules {
					_ = report.Table(w, []any{"Round", r.Name}, []any{"Dataset", r.Dataset}, []any{"Cores", r.Cores},
						[]any{"Public MLPs", fmt.Sprint(r.Public.Count, " ", r.Public.Ranges)},
						[]any{"Sealed MLPs", fmt.Sprint(sealing(r), " ", r.Sealed.Ranges)}, []any{})
				}
				for _, setting := range rulebook.Settings(r.Rules) {
					fmt.Fprintf(w, "%s = %s\n", setting.Key, setting.Value)
				}
				return nil
			})
		})
	command.Flags().BoolVar(&onlyRules, "rules", false, "print only the rulebook, as a TOML file")
	return out.offerJSON(command)
}

func (a *app) unsealCommand() *cobra.Command {
	var act store.Act
	return audited(a.storeCommand("unseal NAME", "Show participants a round's sealed MLPs, and rank by all. This cannot be undone",
		`graderd round unseal phase2 --why "the round has closed"`, cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			err := s.Unseal(ctx, act, args[0])
			if err == nil {
				say("Round %s is unsealed.", args[0])
			}
			return err
		}), &act)
}

func (a *app) leaderboardCommand() *cobra.Command {
	var out format
	return out.offerCSV(a.storeCommand("leaderboard ROUND", "Rank each participant's best submission, as participants see it",
		"graderd leaderboard phase2 --csv > phase2.csv", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			standings, err := s.Standings(ctx, args[0], store.Page{Limit: math.MaxInt32})
			if err != nil {
				return err
			}
			return out.printSheet(report.NewLeaderboard(standings))
		}))
}
