package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// rankedScore is the score of a row of gradingTables that its leaderboard goes by.
const rankedScore = `CASE WHEN r.unsealed OR r.final THEN g.full_score ELSE g.public_score END`

// SetStandings replaces a round's leaderboard by some gradings: one participant's line, or with an empty name all of it.
func (t Tx) SetStandings(ctx context.Context, round, participant string, gradings []int64) error {
	var err error
	if participant == "" {
		err = exec(ctx, t.db, `DELETE FROM standings WHERE round = $1`, round)
	} else {
		err = exec(ctx, t.db, `DELETE FROM standings WHERE round = $1 AND participant = $2`, round, participant)
	}
	if err != nil || len(gradings) == 0 {
		return err
	}
	return exec(ctx, t.db, `INSERT INTO standings SELECT g.round, s.participant, g.id, `+rankedScore+`, s.submitted_at FROM`+gradingTables+`WHERE g.id = ANY ($1)`, gradings)
}

// Standings returns a page of each participant's best grading. An index gives the order of ranking.Compare.
func (s *Store) Standings(ctx context.Context, round string, page Page) (standings contest.Standings, err error) {
	defer doing(&err, "read the standings of round %.100q", round)
	err = s.snapshot(ctx, func(tx pgx.Tx) (err error) {
		standings.Offset = page.Offset
		if standings.Round, err = (Queries{tx}).Round(ctx, round); err != nil {
			return err
		}
		standings.Variances, err = values[float64](ctx, tx, `SELECT avg_variance FROM`+suiteTable(`$1`)+`m ORDER BY position`, standings.Round)
		if err != nil {
			return err
		}
		if standings.Version, err = value[string](ctx, tx, standingsVersion, round); err != nil {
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

// standingsVersion changes with any line of round $1's leaderboard. A grading's scores change only as to which of them count.
const standingsVersion = `SELECT md5(ARRAY(SELECT grading FROM standings WHERE round = $1 ORDER BY grading)::text) || unsealed FROM rounds WHERE name = $1`

// StandingsVersion is the Version that Standings would give now.
func (q Queries) StandingsVersion(ctx context.Context, round string) (_ string, err error) {
	defer doing(&err, "read the standings of round %.100q", round)
	return value[string](ctx, q.db, standingsVersion, round)
}

// A Line is one of a leaderboard, with its scores by MLP.
type Line struct {
	Grading int64
	Scores  []float64
}

// Lines reads a whole leaderboard and its version. It leaves out the scores of the gradings that the caller knows.
func (s *Store) Lines(ctx context.Context, round string, known []int64) (version string, lines []Line, err error) {
	defer doing(&err, "read the scores of round %.100q", round)
	err = s.snapshot(ctx, func(tx pgx.Tx) error {
		if version, err = value[string](ctx, tx, standingsVersion, round); err != nil {
			return err
		}
		lines, err = list[Line](ctx, tx, `SELECT grading, ARRAY(SELECT score FROM results WHERE grading = best.grading AND best.grading <> ALL ($2) ORDER BY position)
			FROM standings best WHERE round = $1 ORDER BY score, submitted_at, participant COLLATE "C"`, round, append([]int64{}, known...))
		return err
	})
	return version, lines, err
}
