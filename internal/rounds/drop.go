package rounds

import (
	"context"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/store"
)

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

// updateNoise works the truth's noise out again, over the MLPs that are left.
func updateNoise(ctx context.Context, s *store.Store, round *contest.Round) error {
	suite, err := s.Suite(ctx, *round)
	if err != nil {
		return err
	}
	for _, sealed := range []bool{false, true} {
		part := round.Part(sealed)
		if part.Noise.Samples == 0 {
			continue
		}
		part.Noise.MSE = 0
		for _, position := range round.Positions(sealed) {
			part.Noise.MSE += suite[position].AvgVariance / float64(part.Noise.Samples) / float64(part.Count)
		}
	}
	return nil
}
