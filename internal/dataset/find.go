package dataset

import (
	"context"
	"maps"
	"slices"

	"graderd/internal/contest"
)

// Find returns those of the wanted MLPs that the dataset has, by the SHA-256 of their weights.
// It looks at the ranges first, and imports whole splits only while some are missing.
func (d *Dataset) Find(ctx context.Context, weights, ranges []string) (map[string]contest.MLP, error) {
	found := map[string]contest.MLP{}
	for _, spec := range slices.Concat(ranges, slices.Sorted(maps.Keys(d.Splits))) {
		r, err := d.Select(spec)
		if err != nil || len(found) == len(weights) {
			continue
		}
		mlps, err := d.Import(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, mlp := range mlps {
			if slices.Contains(weights, mlp.WeightsSHA256) {
				found[mlp.WeightsSHA256] = mlp
			}
		}
	}
	return found, nil
}
