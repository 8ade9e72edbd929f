package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/ranking"
)

// rankedScore is the score of a row of gradingTables that its leaderboard goes by.
const rankedScore = `CASE WHEN r.unsealed OR r.final THEN g.full_score ELSE g.public_score END`

const selectEntries = `SELECT s.id, s.participant, g.id, ` + rankedScore + `, s.submitted_at, coalesce(g.public_score, 0), s.nominated FROM` + gradingTables + `WHERE g.state = ` + gradingGraded + ` AND `

// findEntries takes a condition on gradingTables, and leaves out what is on no leaderboard.
func findEntries(ctx context.Context, q querier, where string, args ...any) ([]ranking.Entry, error) {
	return list[ranking.Entry](ctx, q, selectEntries+`g.current AND `+where, args...)
}

// improveStanding looks at a grading that has just been graded. Where nominations count, it may also take another's place.
func improveStanding(ctx context.Context, tx pgx.Tx, grading int64) error {
	g, err := one[struct {
		Round       contest.Round
		Participant string
		Current     bool
	}](ctx, tx, `SELECT `+roundJSON+`, s.participant, g.current FROM`+gradingTables+`WHERE g.id = $1`, grading)
	if err != nil || !g.Current {
		return err
	}
	if g.Round.Places() > 0 || g.Round.Final {
		return saveStandings(ctx, tx, g.Round, `g.round = $1 AND s.participant = $2`, g.Round.Name, g.Participant)
	}
	return saveStandings(ctx, tx, g.Round, `g.id IN ($1, (SELECT grading FROM standings WHERE round = $2 AND participant = $3))`, grading, g.Round.Name, g.Participant)
}

func rebuildStandings(ctx context.Context, tx pgx.Tx, name string) error {
	round, err := findRound(ctx, tx, name)
	if err != nil {
		return err
	}
	if err := exec(ctx, tx, `DELETE FROM standings WHERE round = $1`, name); err != nil {
		return err
	}
	return saveStandings(ctx, tx, round, `g.round = $1`, name)
}

// saveStandings stores each participant's best of some gradings of one round.
func saveStandings(ctx context.Context, tx pgx.Tx, round contest.Round, where string, args ...any) error {
	entries, err := findEntries(ctx, tx, where, args...)
	if err == nil && round.Final {
		entries, err = keepFinalists(ctx, tx, round.Name, entries)
	}
	if err != nil {
		return err
	}
	var best []int64
	for _, entry := range ranking.Best(ranking.Nominees(entries, round.Places())) {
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
