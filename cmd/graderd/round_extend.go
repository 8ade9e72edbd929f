package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
	"graderd/internal/sharing"
	"graderd/store"
)

func (a *app) extendCommand() *cobra.Command {
	var (
		source      string
		ranges, ids []string
		wait        bool
		act         store.Act
		out         format
	)
	command := a.storeCommand("extend FINAL", "Run more MLPs in a final, for all or for some tied entries alone. What has run is kept",
		`graderd round extend final --dataset ./more-mlps --sealed full:0-99 --ids 1234,1240 --wait --why "they cannot be told apart"`, cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			ids = strings.Fields(strings.Join(ids, " "))
			separations, err := rounds.Separations(ctx, s, args[0], ids)
			if err != nil {
				return err
			}
			for _, pair := range separations {
				say("%s", pair)
			}
			final, err := s.Round(ctx, args[0])
			if err != nil {
				return err
			}
			extension := rounds.Extension{Submissions: ids}
			if extension.MLPs, extension.Part, err = a.importSealed(ctx, final, source, ranges); err != nil {
				return err
			}
			// The weights go first, so that no host ever has a shard without them.
			if err := a.withFiles(ctx, s, func(files sharing.Files) error { return shareWeights(ctx, files, extension.MLPs) }); err != nil {
				return err
			}
			started, err := rounds.Extend(ctx, s, act, final.Name, extension)
			if err != nil {
				return err
			}
			warnings, err := rounds.Warnings(ctx, s.Queries, final.Name)
			warn(warnings)
			return errors.Join(err, followRescore(ctx, a.localClient(s), started, wait, out))
		})
	flags := command.Flags()
	flags.StringVar(&source, "dataset", "", "the `DATASET` that has the new MLPs")
	flags.StringSliceVar(&ranges, "sealed", nil, "the new `MLPS`: splits or ranges, such as full:0-99")
	flags.StringSliceVar(&ids, "ids", nil, "run them only for the submissions with these `IDS`, which keep the places that they hold together")
	flags.BoolVar(&wait, "wait", false, "wait until it can be applied")
	refuseEmpty(flags, "dataset", "sealed", "ids")
	require(command, "dataset", "sealed")
	return audited(out.offerJSON(command), &act)
}

// importSealed reads more MLPs for a final.
func (a *app) importSealed(ctx context.Context, final contest.Round, source string, ranges []string) ([]contest.MLP, contest.Part, error) {
	data, err := a.openDataset(ctx, source)
	if err != nil {
		return nil, contest.Part{}, err
	}
	more := contest.Round{Name: final.Name, Final: true, PublicTruth: final.PublicTruth}
	more.Sealed.Dataset = data.Source
	plan := roundPlan{sealed: ranges}
	if err := errors.Join(rulebook.CheckShape(final.Rules, data.Width, data.Depth), plan.checkSecrecy(ctx, nil, data, &more)); err != nil {
		return nil, more.Sealed, err
	}
	mlps, err := plan.importParts(ctx, nil, data, &more)
	return mlps, more.Sealed, err
}
