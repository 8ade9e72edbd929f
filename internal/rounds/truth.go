package rounds

import (
	"context"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/scoring"
	"graderd/store"
)

// A Bake is a dataset with better truth.
type Bake interface {
	// Find returns those of the MLPs that it has, by their weights. The ranges say where the round took them from.
	Find(ctx context.Context, weights, ranges []string) (map[string]contest.MLP, error)
	Noise([]contest.MLP) contest.Noise
	Name() string
	Published(context.Context) (bool, error)
}

// replaceTruth needs all MLPs of the round, or all of one of its two datasets.
func replaceTruth(ctx context.Context, s *store.Store, round *contest.Round, bake Bake) error {
	suite, err := s.Suite(ctx, *round)
	if err != nil {
		return err
	}
	published, err := bake.Published(ctx)
	if err != nil {
		return err
	}
	var replaced []bool
	for _, sealed := range []bool{false, true} {
		part, positions := round.Part(sealed), round.Positions(sealed)
		var weights []string
		for _, position := range positions {
			weights = append(weights, suite[position].WeightsSHA256)
		}
		found, err := bake.Find(ctx, weights, part.Ranges)
		if err != nil {
			return err
		}
		if len(found) == 0 && (len(weights) == 0 || round.Sealed.Dataset != "" && (!sealed || len(replaced) > 0)) {
			continue
		}
		if i := slices.IndexFunc(weights, func(sum string) bool { return found[sum].WeightsSHA256 != sum }); i >= 0 {
			return contest.Refuse("%s has no MLP with the weights of MLP %d of round %s; bake the same MLPs again, with the same --mlp-seeds", bake.Name(), positions[i], round.Name)
		}
		if err := adopt(ctx, s, part, positions, suite, found, bake); err != nil {
			return err
		}
		part.Published = part.Published || published
		replaced = append(replaced, sealed)
	}
	switch {
	case slices.Equal(replaced, []bool{true}):
		round.Sealed.Dataset = bake.Name()
	case len(replaced) == 2:
		round.Dataset, round.Sealed.Dataset = bake.Name(), ""
	default:
		round.Dataset = bake.Name()
	}
	return CheckTruth(*round, time.Now(), "create it with --public-truth")
}

func adopt(ctx context.Context, s *store.Store, part *contest.Part, positions []int, suite contest.Suite, found map[string]contest.MLP, bake Bake) (err error) {
	var (
		better = contest.Suite{}
		mlps   []contest.MLP
		rows   []contest.Row
		same   = true
	)
	for _, position := range positions {
		mlp := found[suite[position].WeightsSHA256]
		better[position], mlps, rows = mlp, append(mlps, mlp), append(rows, contest.Row{Split: mlp.Split, Index: mlp.Index})
		same = same && scoring.SameTruth(suite[position], mlp)
	}
	if part.Ranges, part.Noise = contest.Ranges(rows), bake.Noise(mlps); !same {
		part.Bake, err = s.PutTruth(ctx, better)
	}
	return err
}
