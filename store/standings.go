package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/ranking"
)

// rankedScore is the score of a row of gradingTables that participants may see.
const rankedScore = `CASE WHEN r.unsealed THEN g.full_score ELSE g.public_score END`

const selectEntries = `SELECT s.id, s.participant, g.id, ` + rankedScore + `, s.submitted_at FROM` + gradingTables + `WHERE g.state = ` + gradingGraded + ` AND `

// findEntries takes a condition on gradingTables, and leaves out what is on no leaderboard.
func findEntries(ctx context.Context, q querier, where string, args ...any) ([]ranking.Entry, error) {
	return list[ranking.Entry](ctx, q, selectEntries+`g.current AND `+where, args...)
}

func improveStanding(ctx context.Context, tx pgx.Tx, grading int64) error {
	return saveStandings(ctx, tx, `g.id IN ($1, (SELECT best.grading FROM gradings g JOIN submissions s ON s.id = g.submission
		JOIN standings best ON (best.round, best.participant) = (g.round, s.participant) WHERE g.id = $1))`, grading)
}

func rebuildStandings(ctx context.Context, tx pgx.Tx, round string) error {
	if err := exec(ctx, tx, `DELETE FROM standings WHERE round = $1`, round); err != nil {
		return err
	}
	return saveStandings(ctx, tx, `g.round = $1`, round)
}

// saveStandings stores each participant's best of some gradings of one round.
func saveStandings(ctx context.Context, tx pgx.Tx, where string, arg any) error {
	entries, err := findEntries(ctx, tx, where, arg)
	if err != nil {
		return err
	}
	var best []int64
	for _, entry := range ranking.Best(entries) {
		best = append(best, entry.Grading)
	}
	return exec(ctx, tx, `INSERT INTO standings SELECT g.round, s.participant, g.id, `+rankedScore+`, s.submitted_at FROM`+gradingTables+`WHERE g.id = ANY ($1)
		ON CONFLICT (round, participant) DO UPDATE SET grading = excluded.grading, score = excluded.score, submitted_at = excluded.submitted_at`, best)
}

// Standings returns a page of each participant's best grading. An index gives the order of ranking.Compare.
func (s *Store) Standings(ctx context.Context, round string, page Page) (standings contest.Standings, err error) {
	defer doing(&err, "read the standings of round %.100q", round)
	err = s.snapshot(ctx, func(tx pgx.Tx) (err error) {
		standings.Offset = page.Offset
		if standings.Round, err = findRound(ctx, tx, round); err != nil {
			return err
		}
		standings.Variances, err = values[float64](ctx, tx, `SELECT avg_variance FROM`+suiteTable(`$1`)+`m ORDER BY position`, standings.Round)
		if err != nil {
			return err
		}
		standings.Best, err = list[contest.Standing](ctx, tx, `SELECT `+gradingJSON+`,
			ARRAY(SELECT score FROM results WHERE grading = g.id ORDER BY position)
			FROM (SELECT * FROM standings WHERE round = $1 ORDER BY score, submitted_at, participant COLLATE "C" OFFSET $2 LIMIT $3) best
			CROSS JOIN LATERAL (SELECT * FROM gradings WHERE id = best.grading OFFSET 0) g
			CROSS JOIN LATERAL (SELECT * FROM submissions WHERE id = g.submission OFFSET 0) s
			JOIN rounds r ON r.name = g.round
			ORDER BY best.score, best.submitted_at, best.participant COLLATE "C"`, round, page.Offset, page.Limit)
		return err
	})
	return standings, err
}
