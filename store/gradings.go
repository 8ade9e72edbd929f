package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// gradingJSON is the contest.Grading of the rows in gradingTables.
const (
	gradingJSON = `jsonb_build_object('id', g.id, 'submission', to_jsonb(s), 'round', ` + roundJSON + ` || jsonb_build_object('rules', g.rules),
		'rescore', g.rescore, 'current', g.current, 'state', g.state, 'created_at', g.created_at, 'ended_at', g.ended_at,
		'failure', g.failure, 'failed_sealed', g.failed_sealed,
		'public', CASE WHEN g.ended_at IS NOT NULL THEN g.public
			ELSE (SELECT jsonb_build_object('done', sum(progress)) FROM shards WHERE grading = g.id AND NOT sealed) END,
		'sealed', CASE WHEN g.ended_at IS NOT NULL THEN g.sealed
			ELSE (SELECT jsonb_build_object('done', sum(progress)) FROM shards WHERE grading = g.id AND sealed) END)`
	gradingTables = ` gradings g JOIN submissions s ON s.id = g.submission JOIN rounds r ON r.name = g.round `
)

// findGradings takes the rest of a query over gradingTables, from after its WHERE.
func findGradings(ctx context.Context, q querier, where string, args ...any) ([]contest.Grading, error) {
	return values[contest.Grading](ctx, q, `SELECT `+gradingJSON+` FROM`+gradingTables+`WHERE `+where, args...)
}

// A Record is all that is stored of one grading.
type Record struct {
	Grading contest.Grading
	Results []contest.Result
	Others  []contest.Grading // of the same submission, latest first
	Ahead   *int              // gradings before it in the queue, if it is queued; at most MaxAhead
}

// MaxAhead is where the count of a place in the queue stops.
const MaxAhead = 1000

// A Lookup names a grading of a submission: by number, or else the current one in a round,
// which by default is the round that the submission was sent to.
type Lookup struct {
	Submission, Round string
	Grading           int64
	// Unapplied includes gradings of re-scores that have not been applied, which only admins may see.
	Unapplied bool
}

// Record finds a grading with its results.
func (s *Store) Record(ctx context.Context, l Lookup) (record Record, err error) {
	err = s.snapshot(ctx, func(tx pgx.Tx) error {
		all, err := findGradings(ctx, tx, `g.submission = $1 AND ($2 OR g.rescore IS NULL
			OR (SELECT state FROM rescores WHERE id = g.rescore) IN ('applied', 'reverted')) ORDER BY g.id DESC`,
			contest.CleanText(l.Submission), l.Unapplied)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			return refuse(ErrNotFound, "there is no submission %.100q", l.Submission)
		}
		chosen := slices.IndexFunc(all, func(g contest.Grading) bool {
			if l.Grading != 0 {
				return g.ID == l.Grading
			}
			return g.Current && (g.Round.Name == l.Round || l.Round == "" && g.Round.Name == g.Submission.Round)
		})
		if chosen < 0 {
			return refuse(ErrNotFound, "submission %q has no such grading", l.Submission)
		}
		record.Grading = all[chosen]
		record.Others = slices.Delete(all, chosen, chosen+1)
		switch record.Grading.State {
		case contest.Graded:
			record.Results, err = findResults(ctx, tx, record.Grading)
		case contest.Queued:
			record.Ahead, err = countAhead(ctx, tx, record.Grading.ID)
		default:
		}
		return err
	})
	return record, err
}

func findResults(ctx context.Context, q querier, g contest.Grading) ([]contest.Result, error) {
	rows, _ := q.Query(ctx, `SELECT x.detail, m.sampling FROM results x JOIN mlps m ON m.round = $2 AND m.position = x.position
		WHERE x.grading = $1 ORDER BY x.position`, g.ID, g.Round.Name)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (result contest.Result, err error) {
		var sampling *contest.Breakdown
		err = row.Scan(&result, &sampling)
		result.Sampling = sampling
		return result, err
	})
}

// countAhead follows the order of nextLive.
func countAhead(ctx context.Context, q querier, grading int64) (*int, error) {
	return value[*int](ctx, q, `SELECT (SELECT count(*) FROM (
			SELECT FROM shards o JOIN participants op ON op.name = o.participant
			WHERE o.state = 'waiting' AND o.first = 0 AND o.cores = mine.cores AND o.turn <= mine.turn
			AND (o.turn, op.last_turn, o.id) < (mine.turn, p.last_turn, mine.id) AND mine.state = 'waiting' LIMIT $2) ahead)
		FROM shards mine JOIN participants p ON p.name = mine.participant WHERE mine.grading = $1 AND mine.first = 0`, grading, MaxAhead)
}

// Submissions lists the current gradings of a participant's submissions, or of everyone's, latest first.
func (s *Store) Submissions(ctx context.Context, participant string, page Page) ([]contest.Grading, error) {
	if participant == "" {
		return findGradings(ctx, s.pool, `g.current ORDER BY g.id DESC OFFSET $1 LIMIT $2`, page.Offset, page.Limit)
	}
	return findGradings(ctx, s.pool, `g.current AND s.participant = $3 ORDER BY s.submitted_at DESC, g.id DESC OFFSET $1 LIMIT $2`,
		page.Offset, page.Limit, participant)
}

// settle works out a grading's state after a change to its shards, and announces any news.
// Nothing is announced for a sealed shard's sake alone, as its timing would tell of the MLPs.
func settle(ctx context.Context, tx pgx.Tx, grading int64, publicProgress bool) error {
	var was, now contest.State
	err := tx.QueryRow(ctx, `SELECT g.state, CASE WHEN bool_and(h.state = 'done') THEN 'graded' WHEN bool_or(h.state = 'parked') THEN 'parked'
		WHEN bool_or(h.attempt > 0) THEN 'running' ELSE 'queued' END
		FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.id = $1 GROUP BY g.state`, grading).Scan(&was, &now)
	switch {
	case err != nil:
	case now == contest.Graded:
		err = finishGrading(ctx, tx, grading)
	case now != was:
		err = exec(ctx, tx, `UPDATE gradings SET state = $2 WHERE id = $1`, grading, now)
	case !publicProgress:
		return nil
	}
	if err != nil {
		return err
	}
	return announce(ctx, tx, `g.id = $1`, grading)
}

func finishGrading(ctx context.Context, tx pgx.Tx, grading int64) error {
	var public, sealed contest.Tally
	var r contest.Result
	rows, _ := tx.Query(ctx, `SELECT sealed, reason, score, final_mse FROM results WHERE grading = $1 ORDER BY position`, grading)
	_, err := pgx.ForEachRow(rows, []any{&r.Sealed, &r.Reason, &r.Score, &r.FinalMSE}, func() error {
		tally := &public
		if r.Sealed {
			tally = &sealed
		}
		tally.Add(r.Reason, r.Score, r.FinalMSE)
		return nil
	})
	if err != nil {
		return err
	}
	err = exec(ctx, tx, `UPDATE gradings SET state = 'graded', ended_at = now(), public = $2, sealed = $3, public_score = $4, full_score = $5 WHERE id = $1`,
		grading, public, sealed, public.Score/float64(public.Done), (public.Score+sealed.Score)/float64(public.Done+sealed.Done))
	if err != nil {
		return err
	}
	return improveStanding(ctx, tx, grading)
}

func failGrading(ctx context.Context, tx pgx.Tx, grading int64, failure *contest.Failure, sealed bool) error {
	err := exec(ctx, tx, `UPDATE gradings SET state = 'failed', ended_at = now(), failure = $2, failed_sealed = $3 WHERE id = $1`, grading, failure, sealed)
	if err != nil {
		return err
	}
	return abandon(ctx, tx, []int64{grading})
}

// abandon stops the shards of gradings that have ended early, and announces their end.
// A host that runs one finds its lease gone, and kills the worker.
func abandon(ctx context.Context, tx pgx.Tx, gradings []int64) error {
	err := exec(ctx, tx, `WITH stopped AS (
			UPDATE shards SET state = 'cancelled' WHERE grading = ANY ($1) AND state <> 'done' RETURNING id)
		UPDATE attempts SET ended_at = now(), ending = 'cancelled' WHERE shard IN (SELECT id FROM stopped) AND ending IS NULL`, gradings)
	if err != nil {
		return err
	}
	return announce(ctx, tx, `g.id = ANY ($1)`, gradings)
}

func cancelGradings(ctx context.Context, tx pgx.Tx, where string, args ...any) (int, error) {
	ids, err := values[int64](ctx, tx, `UPDATE gradings SET state = 'cancelled', ended_at = now() WHERE ended_at IS NULL AND `+where+` RETURNING id`, args...)
	if err != nil {
		return 0, err
	}
	return len(ids), abandon(ctx, tx, ids)
}

// Cancel ends a submission's unfinished gradings, in re-scores too.
func (s *Store) Cancel(ctx context.Context, act Act, submission string) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		n, err := cancelGradings(ctx, tx, `submission = $1`, contest.CleanText(submission))
		if err != nil {
			return err
		}
		if n == 0 {
			return refuse(ErrNotFound, "no submission %.100q is waiting, running or parked", submission)
		}
		return act.record(ctx, tx, "cancel", submission)
	})
}

// Retry resumes a submission's parked shards and parked updates to AIcrowd, or all if submission is empty.
// It returns how many it resumed.
func (s *Store) Retry(ctx context.Context, act Act, submission string) (resumed int, err error) {
	submission = contest.CleanText(submission)
	err = s.change(ctx, func(tx pgx.Tx) error {
		gradings, err := values[int64](ctx, tx, `UPDATE shards h SET state = 'waiting', faults = 0, not_before = now() FROM gradings g
			WHERE h.state = 'parked' AND g.id = h.grading AND $1 IN ('', g.submission) RETURNING g.id`, submission)
		if err != nil {
			return err
		}
		updates, err := tx.Exec(ctx, `UPDATE events SET aicrowd_due = now(), aicrowd_tries = 0
			WHERE aicrowd_due = 'infinity' AND $1 IN ('', submission)`, submission)
		if err != nil {
			return err
		}
		if resumed = len(gradings) + int(updates.RowsAffected()); resumed == 0 {
			return refuse(ErrNotFound, "nothing of that is parked; `graderd queue` lists what is")
		}
		for _, grading := range gradings {
			if err := settle(ctx, tx, grading, false); err != nil {
				return err
			}
		}
		if submission == "" {
			submission = "all"
		}
		return act.record(ctx, tx, "retry", submission)
	})
	return resumed, err
}
