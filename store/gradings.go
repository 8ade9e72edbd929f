package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// gradingJSON is the contest.Grading of the rows in gradingTables.
var gradingJSON = `jsonb_build_object('id', g.id, 'submission', to_jsonb(s), 'round', ` + roundAs(`g.amendment`) + `,
		'rescore', g.rescore, 'current', g.current, 'state', g.state, 'created_at', g.created_at, 'ended_at', g.ended_at,
		'failure', g.failure, 'failed_sealed', g.failed_sealed,
		'public', CASE WHEN g.ended_at IS NOT NULL THEN g.public
			ELSE (SELECT jsonb_build_object('done', coalesce(sum(progress), 0)) FROM shards WHERE grading = g.id AND NOT sealed) END,
		'sealed', CASE WHEN g.ended_at IS NOT NULL THEN g.sealed
			ELSE (SELECT jsonb_build_object('done', coalesce(sum(progress), 0)) FROM shards WHERE grading = g.id AND sealed) END)`

const gradingTables = ` gradings g JOIN submissions s ON s.id = g.submission JOIN rounds r ON r.name = g.round `

const noSubmission = "there is no submission %.100q"

// findGradings takes the rest of a query over gradingTables, from after its WHERE.
func findGradings(ctx context.Context, q querier, where string, args ...any) ([]contest.Grading, error) {
	return values[contest.Grading](ctx, q, `SELECT `+gradingJSON+` FROM`+gradingTables+`WHERE `+where, args...)
}

// A Record is all that is stored of one grading.
type Record struct {
	Grading contest.Grading
	Results []contest.Result
	Others  []contest.Grading // of the same submission, latest first
	Ahead   *int              // gradings before it in the queue, if it is live and queued; at most MaxAhead
	// Undecided is set if it has flags that no admin has dealt with.
	Undecided bool
}

// MaxAhead is where the count of a place in the queue stops.
const MaxAhead = 1000

// A Lookup names a grading of a submission: by number, or else the current one in a round,
// which by default is the round that the submission was sent to.
type Lookup struct {
	Submission, Round string
	Grading           int64
	// Unapplied includes what only the admins' view may show: re-scores that have not been applied, sealed finals and hidden rounds.
	Unapplied bool
	// Hidden includes hidden rounds alone.
	Hidden bool
}

const sealedFinal = `(r.final AND NOT r.unsealed)`

// Record finds a grading with its results.
func (s *Store) Record(ctx context.Context, l Lookup) (record Record, err error) {
	defer doing(&err, "read a grading of %.100q", l.Submission)
	err = s.snapshot(ctx, func(tx pgx.Tx) error {
		all, err := findGradings(ctx, tx, `g.submission = $1 AND ($2 OR ($3 OR NOT r.hidden) AND NOT `+sealedFinal+` AND (g.rescore IS NULL
			OR (SELECT state FROM rescores WHERE id = g.rescore) IN (`+rescoreApplied+`, `+rescoreReverted+`))) ORDER BY g.id DESC`, l.Submission, l.Unapplied, l.Hidden)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			return contest.RefuseAs(contest.ErrNotFound, noSubmission, l.Submission)
		}
		chosen := slices.IndexFunc(all, func(g contest.Grading) bool {
			if l.Grading != 0 {
				return g.ID == l.Grading
			}
			return (g.Current || g.Submission.Trial) && (g.Round.Name == l.Round || l.Round == "" && g.Round.Name == g.Submission.Round)
		})
		if chosen < 0 {
			return contest.RefuseAs(contest.ErrNotFound, "submission %q has no such grading", l.Submission)
		}
		record.Grading = all[chosen]
		record.Others = slices.Delete(all, chosen, chosen+1)
		record.Undecided, err = value[bool](ctx, tx, `SELECT g.flagged AND NOT `+decided+` FROM`+gradingTables+`WHERE g.id = $1`, record.Grading.ID)
		if err != nil {
			return err
		}
		switch g := record.Grading; {
		case g.State == contest.Graded, g.Submission.Disqualification != nil, g.Submission.Withdrawal != nil, g.Submission.Late:
			record.Results, err = findResults(ctx, tx, g)
		case g.State == contest.Queued && g.Rescore == 0:
			record.Ahead, err = countAhead(ctx, tx, g.ID)
		}
		return err
	})
	return record, err
}

func findResults(ctx context.Context, q querier, g contest.Grading) ([]contest.Result, error) {
	rows := query(ctx, q, `SELECT x.detail, m.sampling FROM results x JOIN`+suiteTable(`$2`)+`m USING (position)
		WHERE x.grading = $1 ORDER BY x.position`, g.ID, g.Round)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (result contest.Result, err error) {
		var sampling *contest.Breakdown
		err = row.Scan(&result, &sampling)
		result.Sampling = sampling
		return result, err
	})
}

// countAhead follows the order of nextLive.
func countAhead(ctx context.Context, q querier, grading int64) (*int, error) {
	return value[*int](ctx, q, `SELECT (SELECT (SELECT count(*) FROM (
			SELECT FROM shards o WHERE o.state = `+shardWaiting+` AND o.first = (SELECT min(first) FROM shards WHERE grading = o.grading) AND o.cores = mine.cores
			AND (o.turn, o.followed, o.id) < (mine.turn, mine.followed, mine.id) AND mine.state = `+shardWaiting+` LIMIT $2) ahead)
		FROM shards mine WHERE mine.grading = $1 AND mine.turn IS NOT NULL ORDER BY mine.first LIMIT 1)`, grading, MaxAhead)
}

// A Filter picks current gradings. Every condition that is set must hold.
type Filter struct {
	Participant, Round string
	Status             contest.State
	Since, Until       *time.Time // of sending; Until is exclusive
	// Hidden includes hidden rounds, and Finals those that are still sealed.
	Hidden, Finals bool
	// Trials includes those, though none is current.
	Trials bool
	// These pick only the submissions that are so marked.
	OnlyTrials, OnlyWithdrawn, OnlyNominated bool
}

// Find lists what a Filter picks, latest first.
func (s *Store) Find(ctx context.Context, f Filter, page Page) (_ []contest.Grading, err error) {
	defer doing(&err, "list the submissions")
	whose := `$1 = '' ORDER BY g.id DESC`
	if f.Participant != "" {
		whose = `s.participant = $1 ORDER BY s.submitted_at DESC, g.id DESC`
	}
	return findGradings(ctx, s.pool, `(g.current OR $10 AND s.trial) AND (s.trial OR NOT $11) AND (s.withdrawal IS NOT NULL OR NOT $12) AND (s.nominated OR NOT $13) AND $2 IN ('', g.round) AND $3 IN ('', g.state) AND ($6 OR NOT r.hidden) AND ($7 OR NOT `+sealedFinal+`)
		AND s.submitted_at >= coalesce($4::timestamptz, '-infinity') AND s.submitted_at < coalesce($5::timestamptz, 'infinity') AND `+whose+` OFFSET $8 LIMIT $9`,
		f.Participant, f.Round, string(f.Status), f.Since, f.Until, f.Hidden, f.Finals, page.Offset, page.Limit, f.Trials || f.OnlyTrials, f.OnlyTrials, f.OnlyWithdrawn, f.OnlyNominated)
}
