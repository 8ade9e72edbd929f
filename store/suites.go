package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Suite reads a round's MLPs, with the truth that holds for it.
func (q Queries) Suite(ctx context.Context, round contest.Round) (contest.Suite, error) {
	return q.SpanOfSuite(ctx, round, contest.Span{Count: round.Public.Count + round.Sealed.Count})
}

// SpanOfSuite is Suite for one shard.
func (q Queries) SpanOfSuite(ctx context.Context, round contest.Round, span contest.Span) (contest.Suite, error) {
	suite := contest.Suite{}
	err := read(ctx, q, "SpanOfSuite", args{"round": round, "first": span.First, "count": span.Count}, func(rows pgx.Rows) error {
		var (
			position     int
			m            contest.MLP
			truth, final []byte
		)
		_, err := pgx.ForEachRow(rows, []any{&position, &m.Name, &m.Seed, &m.WeightsSHA256, &truth, &final, &m.AvgVariance}, func() error {
			m.Truth, m.FinalTruth = contest.Floats(truth), contest.Floats(final)
			suite[position] = m
			return nil
		})
		return err
	})
	return suite, err
}

// SuiteHash is the same for the same MLPs and truth, of which so many are public.
func SuiteHash(suite []contest.MLP, public int) string {
	hash := sha256.New()
	for i, m := range suite {
		fmt.Fprintln(hash, i >= public, m.Seed, m.WeightsSHA256, sha256.Sum256(contest.FloatBytes(m.Truth)), sha256.Sum256(contest.FloatBytes(m.FinalTruth)))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// PutTruth stores the truth of some MLPs, and returns the name by which a Part can take it as its Bake.
func (s *Store) PutTruth(ctx context.Context, mlps contest.Suite) (bake string, err error) {
	hash, positions := sha256.New(), slices.Sorted(maps.Keys(mlps))
	for _, position := range positions {
		m := mlps[position]
		fmt.Fprintln(hash, position, m.WeightsSHA256, sha256.Sum256(contest.FloatBytes(m.Truth)), sha256.Sum256(contest.FloatBytes(m.FinalTruth)))
	}
	bake = fmt.Sprintf("%x", hash.Sum(nil))
	var b batch
	for _, position := range positions {
		m := mlps[position]
		b.add("AddTruth", args{
			"bake": bake, "position": position, "truth": contest.FloatBytes(m.Truth), "final_truth": contest.FloatBytes(m.FinalTruth),
			"avg_variance": m.AvgVariance, "sampling": m.Sampling,
		})
	}
	return bake, s.send(ctx, "AddTruth", &b)
}

// Weights lists the SHA-256 of every MLP's weights, in all rounds.
func (q Queries) Weights(ctx context.Context) ([]string, error) {
	return values[string](ctx, q, "Weights", nil)
}

// RoundWeights are those of one MLP of a round.
type RoundWeights struct {
	Round, Weights string
	Sealed         bool
}

// LiveWeights lists those of the rounds that take submissions, are sealed finals, or have unfinished gradings.
func (s *Store) LiveWeights(ctx context.Context) ([]RoundWeights, error) {
	return list[RoundWeights](ctx, s, "LiveWeights", nil)
}
