package store

// The table mlps has each round's suite as it was created. An amendment hides some rows, and puts other truth over others.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// suiteTable is the MLPs of the contest.Round that a parameter holds.
func suiteTable(parameter string) string {
	round := parameter + `::jsonb`
	return ` (SELECT m.position, m.sealed, m.name, m.seed, m.weights, coalesce(t.truth, m.truth) AS truth, coalesce(t.final_truth, m.final_truth) AS final_truth,
			coalesce(t.avg_variance, m.avg_variance) AS avg_variance, CASE WHEN t.bake IS NULL THEN m.sampling ELSE t.sampling END AS sampling
		FROM mlps m LEFT JOIN truths t ON t.position = m.position AND t.bake = ` + round + ` -> CASE WHEN m.sealed THEN 'sealed' ELSE 'public' END ->> 'bake'
		WHERE m.round = ` + round + ` ->> 'name' AND NOT jsonb_path_query_array(` + round + `, '$.*.dropped[*]') @> to_jsonb(m.position)) `
}

// Suite reads a round's MLPs, with the truth that holds for it.
func (s *Store) Suite(ctx context.Context, round contest.Round) (_ contest.Suite, err error) {
	defer doing(&err, "read the suite of round %q", round.Name)
	return findSuite(ctx, s.pool, round, contest.Span{Count: round.Public.Count + round.Sealed.Count})
}

func findSuite(ctx context.Context, q querier, round contest.Round, span contest.Span) (contest.Suite, error) {
	rows := query(ctx, q, `SELECT position, name, seed, weights, truth, final_truth, avg_variance FROM`+suiteTable(`$1`)+`m
		WHERE position >= $2 ORDER BY position LIMIT $3`, round, span.First, span.Count)
	suite := contest.Suite{}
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
	return suite, err
}

func findMLPs(ctx context.Context, q querier, round contest.Round, span contest.Span) (mlps []contest.MLP, err error) {
	suite, err := findSuite(ctx, q, round, span)
	for _, position := range slices.Sorted(maps.Keys(suite)) {
		mlps = append(mlps, suite[position])
	}
	return mlps, err
}

// PutTruth stores the truth of some MLPs, and returns the name by which a Part can take it as its Bake.
func (s *Store) PutTruth(ctx context.Context, mlps contest.Suite) (bake string, err error) {
	defer doing(&err, "store the truth")
	hash, positions := sha256.New(), slices.Sorted(maps.Keys(mlps))
	for _, position := range positions {
		m := mlps[position]
		fmt.Fprintln(hash, position, m.WeightsSHA256, sha256.Sum256(contest.FloatBytes(m.Truth)), sha256.Sum256(contest.FloatBytes(m.FinalTruth)))
	}
	bake = fmt.Sprintf("%x", hash.Sum(nil))
	var batch pgx.Batch
	for _, position := range positions {
		m := mlps[position]
		batch.Queue(`INSERT INTO truths VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			bake, position, contest.FloatBytes(m.Truth), contest.FloatBytes(m.FinalTruth), m.AvgVariance, m.Sampling)
	}
	return bake, s.pool.SendBatch(ctx, &batch).Close()
}
