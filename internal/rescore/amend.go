package rescore

import (
	"context"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/scoring"
	"graderd/store"
)

// An Amendment is what an admin wants to change in a round. What is not set stays.
type Amendment struct {
	Rules *contest.Rulebook
	Drop  []string // splits, ranges of one, or numbers of MLPs
	Truth Bake
}

// A Bake is a dataset with better truth.
type Bake interface {
	// Find returns those of the MLPs that it has, by their weights. The ranges say where the round took them from.
	Find(ctx context.Context, weights, ranges []string) (map[string]contest.MLP, error)
	Noise([]contest.MLP) contest.Noise
	Name() string
}

// Amend starts the re-score that changes a round, and returns the round as it would be.
func Amend(ctx context.Context, s *store.Store, act store.Act, name string, a Amendment) (r store.Rescore, amended contest.Round, err error) {
	round, err := s.Round(ctx, name)
	if err != nil {
		return r, amended, err
	}
	if amended, err = drop(round, a.Drop); err != nil {
		return r, amended, err
	}
	if a.Rules != nil {
		if a.Rules.Width != round.Rules.Width || a.Rules.Depth != round.Rules.Depth {
			return r, amended, contest.Refuse("the rules are for %dx%d, but the MLPs of round %s are %dx%d; for other MLPs, create another round",
				a.Rules.Width, a.Rules.Depth, name, round.Rules.Width, round.Rules.Depth)
		}
		amended.Rules = *a.Rules
	}
	if a.Truth != nil {
		if err := replaceTruth(ctx, s, &amended, a.Truth); err != nil {
			return r, amended, err
		}
	}
	if a.Rules == nil && a.Truth == nil && len(a.Drop) == 0 {
		return r, amended, contest.Refuse("that would change nothing; give other rules, MLPs to drop, or better truth")
	}
	id, err := s.StartAmendment(ctx, act, amended)
	if err == nil {
		r, err = s.Rescore(ctx, id)
	}
	return r, amended, err
}

// drop takes MLPs out of a round. The others keep their positions.
func drop(round contest.Round, specs []string) (contest.Round, error) {
	var gone []int
	for _, spec := range specs {
		named, err := positionsOf(round, strings.TrimSpace(spec))
		if err != nil {
			return round, err
		}
		gone = append(gone, named...)
	}
	amended := round
	for _, sealed := range []bool{false, true} {
		part := amended.Part(sealed)
		rows, positions := part.Rows(), round.Positions(sealed)
		for i, position := range slices.Backward(positions) {
			if !slices.Contains(gone, position) {
				continue
			}
			part.Count, part.Dropped = part.Count-1, slices.Sorted(slices.Values(append(slices.Clone(part.Dropped), position)))
			if i < len(rows) {
				rows = slices.Delete(rows, i, i+1)
				part.Ranges = contest.Ranges(rows)
			}
		}
	}
	return amended, amended.Check(amended.Public.Count + amended.Sealed.Count)
}

func positionsOf(round contest.Round, spec string) (positions []int, err error) {
	split, indexes, ranged := strings.Cut(spec, ":")
	if _, _, numbers := contest.ParseIndexes(spec); numbers {
		split, indexes, ranged = "", spec, true
	}
	first, last, ok := contest.ParseIndexes(indexes)
	if ranged && !ok || spec == "" {
		return nil, contest.Refuse("%.100q names no MLPs; write SPLIT, SPLIT:INDEX or SPLIT:FIRST-LAST, or their numbers in the round, such as 7 or 7-9", spec)
	}
	var inBoth bool
	for _, sealed := range []bool{false, true} {
		rows, before := round.Part(sealed).Rows(), len(positions)
		for i, position := range round.Positions(sealed) {
			row := contest.Row{Index: position}
			if split != "" && i < len(rows) {
				row = rows[i]
			}
			if row.Split == split && (!ranged || row.Index >= first && row.Index <= last) {
				positions = append(positions, position)
			}
		}
		inBoth = before > 0 && len(positions) > before
	}
	switch {
	case inBoth && split != "" && round.Sealed.Dataset != "":
		return nil, contest.Refuse("%s is in both of round %s's datasets; name the MLPs by their numbers in the round, which are %v", spec, round.Name, positions)
	case len(positions) == 0 || ranged && len(positions) != last-first+1:
		return nil, contest.Refuse("round %s does not have all of %.100q; `graderd round show %[1]s` lists its MLPs", round.Name, spec)
	}
	return positions, nil
}

// replaceTruth needs all MLPs of the round, or all of one of its two datasets.
func replaceTruth(ctx context.Context, s *store.Store, round *contest.Round, bake Bake) error {
	suite, err := s.Suite(ctx, *round)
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
	return nil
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
