package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

const (
	// rankedScore is the score of a row of gradingTables that participants may see.
	rankedScore = `CASE WHEN r.unsealed THEN g.full_score ELSE g.public_score END`
	standingRow = `g.round, s.participant, g.id, ` + rankedScore + ` AS score, s.submitted_at FROM` + gradingTables +
		`WHERE g.current AND g.state = 'graded'`
)

func improveStanding(ctx context.Context, tx pgx.Tx, grading int64) error {
	return exec(ctx, tx, `INSERT INTO standings AS old SELECT `+standingRow+` AND g.id = $1
		ON CONFLICT (round, participant) DO UPDATE SET grading = excluded.grading, score = excluded.score, submitted_at = excluded.submitted_at
		WHERE (excluded.score, excluded.submitted_at, excluded.grading) < (old.score, old.submitted_at, old.grading)`, grading)
}

func rebuildStandings(ctx context.Context, tx pgx.Tx, round string) error {
	if err := exec(ctx, tx, `DELETE FROM standings WHERE round = $1`, round); err != nil {
		return err
	}
	return exec(ctx, tx, `INSERT INTO standings SELECT DISTINCT ON (s.participant) `+standingRow+` AND g.round = $1
		ORDER BY s.participant, score, s.submitted_at, g.id`, round)
}

// Standings returns a page of each participant's best grading. Of equal scores, the earlier submission is first.
func (s *Store) Standings(ctx context.Context, round string, page Page) (standings contest.Standings, err error) {
	err = s.snapshot(ctx, func(tx pgx.Tx) (err error) {
		standings.Offset = page.Offset
		if standings.Round, err = findRound(ctx, tx, round); err != nil {
			return err
		}
		standings.Variances, err = values[float64](ctx, tx, `SELECT avg_variance FROM mlps WHERE round = $1 ORDER BY position`, round)
		if err != nil {
			return err
		}
		standings.Best, err = list[contest.Standing](ctx, tx, `SELECT `+gradingJSON+`,
			ARRAY(SELECT score FROM results WHERE grading = g.id ORDER BY position)
			FROM (SELECT * FROM standings WHERE round = $1 ORDER BY score, submitted_at, participant OFFSET $2 LIMIT $3) best
			CROSS JOIN LATERAL (SELECT * FROM gradings WHERE id = best.grading OFFSET 0) g
			CROSS JOIN LATERAL (SELECT * FROM submissions WHERE id = g.submission OFFSET 0) s
			JOIN rounds r ON r.name = g.round
			ORDER BY best.score, best.submitted_at, best.participant`, round, page.Offset, page.Limit)
		return err
	})
	return standings, err
}
