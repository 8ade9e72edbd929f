package dataset

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"fmt"

	"graderd/internal/contest"
	"graderd/internal/input"
)

const maxSamples = 1_000_000_000_000

// A Recipe describes a dataset to bake.
type Recipe struct {
	MLPs, Samples, Width, Depth int
	Split                       string  // empty means "public"
	Seeds                       []int64 // one per MLP; nil means random ones
}

// ReadSeeds reads a JSON array of seeds, as `whest dataset bake --mlp-seeds` takes it.
func ReadSeeds(path string) ([]int64, error) {
	const fix = "the seeds file must be a JSON array of whole numbers from 0 to 2^63-1, such as [1, 2, 3]"
	data, err := input.ReadFile(path, maxJSONBytes)
	if err != nil {
		return nil, pathFault(err, fix)
	}
	var values []*input.Whole
	if err := input.JSON(data, &values); err != nil {
		return nil, contest.Refuse("%s: %w; %s", path, err, fix)
	}
	if len(values) == 0 {
		return nil, contest.Refuse("%s has no seeds; %s", path, fix)
	}
	seeds := make([]int64, len(values))
	for i, value := range values {
		if value == nil {
			return nil, contest.Refuse("%s: seed %d is null; %s", path, i, fix)
		}
		seeds[i] = int64(*value)
	}
	if err := checkSeeds(seeds); err != nil {
		return nil, contest.Refuse("%s: %w", path, err)
	}
	return seeds, nil
}

// complete checks a recipe and fills in its defaults.
func (r *Recipe) complete() error {
	r.Split = cmp.Or(r.Split, usualSplit)
	err := cmp.Or(checkSplit(r.Split, r.MLPs), checkCount("n_samples", r.Samples, maxSamples), checkShape(r.Width, r.Depth))
	if err != nil {
		return err
	}
	if r.Seeds == nil {
		r.Seeds = randomSeeds(r.MLPs)
	}
	if len(r.Seeds) != r.MLPs {
		return fmt.Errorf("there are %d seeds for %d MLPs; give one seed per MLP", len(r.Seeds), r.MLPs)
	}
	return checkSeeds(r.Seeds)
}

func checkSeeds(seeds []int64) error {
	seen := map[int64]int{}
	for i, seed := range seeds {
		if seed < 0 {
			return fmt.Errorf("seed %d is %d; use a number from 0 to 2^63-1", i, seed)
		}
		if earlier, ok := seen[seed]; ok {
			return fmt.Errorf("seeds %d and %d are both %d, which would bake the same MLP twice; change one", earlier, i, seed)
		}
		seen[seed] = i
	}
	return nil
}

// randomSeeds are unpredictable, because a seed gives away its MLP.
func randomSeeds(n int) []int64 {
	random := make([]byte, 8*n)
	rand.Read(random)
	seeds := make([]int64, n)
	for i := range seeds {
		seeds[i] = int64(binary.LittleEndian.Uint64(random[8*i:]) >> 1)
	}
	return seeds
}
