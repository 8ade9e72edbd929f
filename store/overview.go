package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// overviewRows bounds each list of an Overview, so that it stays quick on a long queue.
const overviewRows = 100

// An Overview is the queue as an operator needs to see it.
type Overview struct {
	Load
	Running []Item `json:"running"`
	Waiting []Item `json:"waiting"` // each grading's next shard, in order
	Parked  []Item `json:"parked"`
	Flagged []Item `json:"flagged"`         // latest first
	Updates []Item `json:"aicrowd_updates"` // that have failed so far
}

// Load counts unfinished gradings.
type Load struct {
	QueuedGradings  int     `json:"queued_gradings"`
	RunningGradings int     `json:"running_gradings"`
	ParkedGradings  int     `json:"parked_gradings"`
	OldestWaiting   float64 `json:"oldest_waiting_s"` // the age of the oldest live submission that is queued or running
	Unpublished     int     `json:"unpublished_events"`
	Unreported      int     `json:"unreported_events"` // to AIcrowd
}

// An Item is one line of an Overview.
type Item struct {
	Submission  string    `json:"submission"`
	Participant string    `json:"participant"`
	Round       string    `json:"round"`
	Grading     int64     `json:"grading"`
	Rescore     *int64    `json:"rescore"`
	Since       time.Time `json:"since"`
	MLPs        string    `json:"mlps"`
	Note        string    `json:"note"` // where it runs, or why it does not
}

// Load counts what is unfinished.
func (s *Store) Load(ctx context.Context) (Load, error) { return findLoad(ctx, s.pool) }

func findLoad(ctx context.Context, q querier) (Load, error) {
	return one[Load](ctx, q, `SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'running'),
		count(*) FILTER (WHERE state = 'parked'),
		coalesce(extract(epoch FROM now() - min(created_at) FILTER (WHERE state <> 'parked' AND rescore IS NULL)), 0)::float8,
		(SELECT count(*) FROM events WHERE NOT published), (SELECT count(*) FROM events WHERE aicrowd_due IS NOT NULL)
		FROM gradings WHERE ended_at IS NULL`)
}

// Overview says what runs where, and what waits and why.
func (s *Store) Overview(ctx context.Context) (o Overview, err error) {
	const (
		item   = `SELECT s.id, s.participant, g.round, g.id, g.rescore, g.created_at, `
		shard  = item + `format('%s-%s', x.first, x.first + x.count - 1), `
		shards = ` FROM shards x JOIN gradings g ON g.id = x.grading JOIN submissions s ON s.id = g.submission `
	)
	queries := map[*[]Item]string{
		&o.Running: shard + `format('on %s, attempt %s, %s of %s done', x.host, x.attempt, x.progress, x.count)` + shards +
			`WHERE x.state = 'running' ORDER BY x.id`,
		&o.Parked: shard + `x.cause` + shards + `WHERE x.state = 'parked' ORDER BY x.id`,
		&o.Waiting: shard + `CASE
				WHEN NOT EXISTS (SELECT FROM hosts h WHERE h.cores >= x.cores AND h.trouble = '' AND ` + hostAlive + `)
					THEN format('no host that takes work has %s core(s)', x.cores)
				WHEN NOT EXISTS (SELECT FROM hosts h, (SELECT x.sealed) kind WHERE h.cores >= x.cores AND ` + hostRunsKind + `)
					THEN format('no host that takes work runs %s MLPs', CASE WHEN x.sealed THEN 'sealed' ELSE 'public' END)
				WHEN x.not_before > now() THEN format('tries again in %s s, after: %s', ceil(extract(epoch FROM x.not_before - now())), x.cause)
				WHEN x.state = 'released' THEN 'next for a free slot'
				WHEN x.turn IS NULL THEN 'a re-score, behind live submissions'
				ELSE 'waits for its turn' END
			FROM gradings g JOIN submissions s ON s.id = g.submission
			CROSS JOIN LATERAL (SELECT * FROM shards WHERE grading = g.id AND state IN ('waiting', 'released') ORDER BY first LIMIT 1) x
			WHERE g.ended_at IS NULL ORDER BY x.state, x.turn, x.followed, x.id`,
		&o.Flagged: item + `coalesce(x.position::text, 'setup'), concat_ws('; ', x.detail->>'flag', 'failed as a whole: ' || (g.failure->>'flag'))
			FROM (SELECT * FROM gradings WHERE flagged ORDER BY id DESC LIMIT $1) g JOIN submissions s ON s.id = g.submission
			LEFT JOIN LATERAL (SELECT * FROM results WHERE grading = g.id AND detail ? 'flag' ORDER BY position LIMIT 1) x ON true ORDER BY g.id DESC`,
		&o.Updates: `SELECT submission, coalesce(grading #>> '{submission,participant}', ''), coalesce(grading #>> '{round,name}', ''),
			coalesce((grading->>'id')::bigint, 0), NULL::bigint, created_at, '',
			CASE WHEN aicrowd_due = 'infinity' THEN 'parked: ' ELSE 'trying again: ' END || aicrowd_cause
			FROM events WHERE aicrowd_due IS NOT NULL AND aicrowd_tries > 0 ORDER BY aicrowd_id, id`,
	}
	err = s.snapshot(ctx, func(tx pgx.Tx) (err error) {
		for items, sql := range queries {
			if *items, err = list[Item](ctx, tx, sql+` LIMIT $1`, overviewRows); err != nil {
				return err
			}
		}
		o.Load, err = findLoad(ctx, tx)
		return err
	})
	return o, err
}
