package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/schedule"
)

const (
	// caseTables has the gradings that count, and those that will if their re-score is applied.
	caseTables = gradingTables + `LEFT JOIN (SELECT grading, row_number() OVER (PARTITION BY round ORDER BY score, submitted_at, participant COLLATE "C") AS rank
		FROM standings) best ON best.grading = g.id WHERE (g.current OR s.trial OR g.rescore IN (SELECT id FROM rescores WHERE state = ` + rescoreOpen + ` AND NOT reuse)) `
	caseColumns = `s.id, s.participant, g.round, g.id, s.submitted_at, best.rank, CASE WHEN g.state = ` + gradingGraded + ` THEN ` + rankedScore + ` END, s.clearance, s.disqualification`
	// finding names the flags of a row g, for a clearance. Judging the same runs again keeps the name.
	finding = `(CASE WHEN g.suspect THEN 'suspects:' ELSE 'noise:' END || (extract(epoch FROM g.flagged_at) * 1e6)::bigint)`
	// decided holds for a flagged row of gradingTables that an admin has dealt with.
	decided = `(s.disqualification IS NOT NULL OR coalesce(s.clearance->'covers' ? ` + finding + `, false))`
)

// Flagged lists the gradings with flags about the entry, or those with flags about the host alone. Leaders come first.
func (s *Store) Flagged(ctx context.Context, suspect, dealtWith bool, page Page) (_ []contest.Case, err error) {
	defer doing(&err, "list the flagged gradings")
	rows := query(ctx, s.pool, `SELECT c.*, (SELECT jsonb_build_object('position', x.position, 'mlp', x.detail->>'flag', 'failure', g.failure->>'flag')
			FROM gradings g LEFT JOIN LATERAL (SELECT * FROM results WHERE grading = g.id AND detail ? 'flag' ORDER BY position LIMIT 1) x ON true WHERE g.id = c.grading)
		FROM (SELECT `+caseColumns+` FROM`+caseTables+`AND g.flagged AND g.suspect = $1 AND `+decided+` = $2 ORDER BY 6, 7, 4 OFFSET $3 LIMIT $4)
			c (submission, participant, round, grading, submitted_at, rank, score) ORDER BY 6, 7, 4`, suspect, dealtWith, page.Offset, page.Limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c contest.Case, err error) {
		var flags schedule.Flags
		err = row.Scan(append(caseFields(&c), &flags)...)
		_, c.Note = flags.Describe()
		if !dealtWith {
			c.Clearance = nil // of other findings
		}
		return c, err
	})
}

func caseFields(c *contest.Case) []any {
	return []any{&c.Submission, &c.Participant, &c.Round, &c.Grading, &c.SubmittedAt, &c.Rank, &c.Score, &c.Clearance, &c.Disqualification}
}

// CountFlagged counts the gradings that wait for an admin.
func (s *Store) CountFlagged(ctx context.Context) (suspect, other int, err error) {
	defer doing(&err, "count the flagged gradings")
	err = s.pool.QueryRow(ctx, `SELECT count(*) FILTER (WHERE g.suspect), count(*) FILTER (WHERE NOT g.suspect) FROM`+caseTables+`AND g.flagged AND NOT `+decided).Scan(&suspect, &other)
	return suspect, other, err
}

// A Trace is a current grading, and what may show it to be a copy.
type Trace struct {
	contest.Case
	Archive     string
	Predictions []string // the SHA-256 of the first few
}

// Traces lists those of a round, earliest first.
func (s *Store) Traces(ctx context.Context, round string, predictions int) (_ []Trace, err error) {
	defer doing(&err, "look for copies in round %q", round)
	rows := query(ctx, s.pool, `SELECT `+caseColumns+`, s.archive,
		ARRAY(SELECT encode(prediction, 'hex') FROM (SELECT prediction FROM results WHERE grading = g.id ORDER BY position LIMIT $2) x WHERE prediction IS NOT NULL)
		FROM`+caseTables+`AND g.current AND g.round = $1 AND g.failure->>'reason' IS DISTINCT FROM $3 ORDER BY s.submitted_at, g.id`, round, predictions, contest.InvalidSubmission)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (t Trace, err error) {
		err = row.Scan(append(caseFields(&t.Case), &t.Archive, &t.Predictions)...)
		return t, err
	})
}

// A FlaggedGrading is one with flags on its MLPs, or on its failure.
type FlaggedGrading struct {
	Submission, Round string
	Grading           int64
	Current           bool
	Finding           string
	Results           []contest.Result // the flagged ones
	Failure           string
}

// FlagsOf lists the flagged gradings of some submissions in all rounds: current ones first, and then the latest.
func (q Queries) FlagsOf(ctx context.Context, submissions []string) (_ []FlaggedGrading, err error) {
	defer doing(&err, "list the flags of some submissions")
	return list[FlaggedGrading](ctx, q.db, `SELECT g.submission, g.round, g.id, g.current, `+finding+`,
		(SELECT jsonb_agg(detail ORDER BY position) FROM results WHERE grading = g.id AND detail ? 'flag'), coalesce(g.failure->>'flag', '')
		FROM gradings g WHERE g.submission = ANY ($1) AND g.flagged ORDER BY g.current DESC, g.id DESC`, submissions)
}
