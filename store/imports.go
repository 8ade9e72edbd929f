package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// NoteImport audits an import, whose submissions are accepted one by one. Those that exist already take any official score that it gives.
func (s *Store) NoteImport(ctx context.Context, act Act, round string, submissions []contest.Submission) (err error) {
	defer doing(&err, "note an import into round %q", round)
	scores := map[string]float64{}
	for _, sub := range submissions {
		if sub.OfficialScore != nil {
			scores[sub.ID] = *sub.OfficialScore
		}
	}
	return s.change(ctx, func(tx pgx.Tx) error {
		err := exec(ctx, tx, `UPDATE submissions SET official_score = value::float8 FROM jsonb_each($1) WHERE id = key AND imported`, scores)
		if err != nil {
			return err
		}
		return act.record(ctx, tx, "import", fmt.Sprintf("%d submissions into %s", len(submissions), round))
	})
}

// Imports lists the current gradings that imported submissions have in a round.
func (s *Store) Imports(ctx context.Context, round string) (_ []contest.Grading, err error) {
	defer doing(&err, "list the imports of round %.100q", round)
	if _, err := s.Round(ctx, round); err != nil {
		return nil, err
	}
	return findGradings(ctx, s.pool, `g.round = $1 AND g.current AND s.imported ORDER BY g.id`, round)
}

// Progress counts some submissions by the state of their current grading in the round that they were sent to.
func (s *Store) Progress(ctx context.Context, submissions []string) (_ map[contest.State]int, err error) {
	defer doing(&err, "count the gradings")
	return value[map[contest.State]int](ctx, s.pool, `SELECT coalesce(jsonb_object_agg(state, n), '{}') FROM (SELECT g.state, count(*) AS n FROM`+gradingTables+
		`WHERE s.id = ANY ($1) AND g.current AND g.round = s.round GROUP BY 1) counts`, submissions)
}
