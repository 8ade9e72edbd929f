package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/dispatch"
	"graderd/internal/schedule"
)

// Load counts what is unfinished.
func (s *Store) Load(ctx context.Context) (_ dispatch.Load, err error) {
	defer doing(&err, "count what is unfinished")
	return findLoad(ctx, s.pool)
}

func findLoad(ctx context.Context, q querier) (dispatch.Load, error) {
	return one[dispatch.Load](ctx, q, `SELECT count(*) FILTER (WHERE state = `+gradingQueued+`), count(*) FILTER (WHERE state = `+gradingRunning+`),
		count(*) FILTER (WHERE state = `+gradingParked+`),
		coalesce(extract(epoch FROM now() - min(created_at) FILTER (WHERE state <> `+gradingParked+` AND rescore IS NULL AND source IS NULL
			AND NOT (SELECT imported FROM submissions WHERE id = submission))), 0)::float8,
		(SELECT count(*) FROM events WHERE NOT published), (SELECT count(*) FROM events WHERE aicrowd_due IS NOT NULL)
		FROM gradings WHERE ended_at IS NULL`)
}

// Overview says what runs where, and what waits and why.
func (s *Store) Overview(ctx context.Context) (o dispatch.Overview, err error) {
	defer doing(&err, "read the queue")
	err = s.snapshot(ctx, func(tx pgx.Tx) error {
		hosts, err := workingHosts(ctx, tx)
		if err != nil {
			return err
		}
		for items, list := range map[*[]dispatch.Item]struct{ shards, order string }{
			&o.Running: {`shards x WHERE state = ` + shardRunning, `x.id`},
			&o.Parked:  {`shards x WHERE state = ` + shardParked, `x.id`},
			&o.Waiting: {`gradings g CROSS JOIN LATERAL (SELECT * FROM shards WHERE grading = g.id AND state IN (` + shardWaiting + `, ` + shardOffered + `)
				ORDER BY first LIMIT 1) x WHERE g.ended_at IS NULL`, `x.state, x.turn, x.followed, x.id`},
		} {
			// The list is cut first, so that only the rows that show are made into JSON.
			*items, err = findItems(ctx, tx, selectItem+`to_jsonb(x) || jsonb_build_object('live', x.turn IS NOT NULL, 'pause', extract(epoch FROM x.not_before - now()),
				'dropped', (SELECT jsonb_path_query_array(jsonb_build_array(public, sealed), '$[*].dropped[*]') FROM round_versions WHERE (round, amendment) = (g.round, g.amendment)))
				FROM (SELECT x.* FROM `+list.shards+` ORDER BY `+list.order+` LIMIT $1) x
				JOIN gradings g ON g.id = x.grading JOIN submissions s ON s.id = g.submission ORDER BY `+list.order,
				func(x schedule.Shard) (string, string) { return x.MLPs(), x.Note(hosts) })
			if err != nil {
				return err
			}
		}
		if o.Flagged, err = findFlagged(ctx, tx); err != nil {
			return err
		}
		if o.Updates, err = findFailedUpdates(ctx, tx); err != nil {
			return err
		}
		o.Load, err = findLoad(ctx, tx)
		return err
	})
	return o, err
}

const selectItem = `SELECT s.id, s.participant, g.round, g.id, g.rescore, g.created_at, `

// findItems takes a query of an Item's first columns, and then of the facts from which describe makes the rest.
func findItems[Facts any](ctx context.Context, q querier, sql string, describe func(Facts) (mlps, note string)) ([]dispatch.Item, error) {
	return pgx.CollectRows(query(ctx, q, sql+` LIMIT $1`, dispatch.OverviewRows), func(row pgx.CollectableRow) (i dispatch.Item, err error) {
		var facts Facts
		err = row.Scan(&i.Submission, &i.Participant, &i.Round, &i.Grading, &i.Rescore, &i.Since, &facts)
		i.MLPs, i.Note = describe(facts)
		return i, err
	})
}

func findFlagged(ctx context.Context, q querier) ([]dispatch.Item, error) {
	return findItems(ctx, q, selectItem+`jsonb_build_object('position', x.position, 'mlp', x.detail->>'flag', 'failure', g.failure->>'flag')
		FROM (SELECT g.* FROM`+gradingTables+`WHERE g.flagged AND NOT `+decided+` ORDER BY g.id DESC LIMIT $1) g JOIN submissions s ON s.id = g.submission
		LEFT JOIN LATERAL (SELECT * FROM results WHERE grading = g.id AND detail ? 'flag' ORDER BY position LIMIT 1) x ON true ORDER BY g.id DESC`,
		schedule.Flags.Describe)
}

func findFailedUpdates(ctx context.Context, q querier) ([]dispatch.Item, error) {
	return findItems(ctx, q, `SELECT submission, coalesce(grading #>> '{submission,participant}', ''), coalesce(grading #>> '{round,name}', ''),
		coalesce((grading->>'id')::bigint, 0), NULL::bigint, created_at, jsonb_build_object('parked', aicrowd_due = 'infinity', 'cause', aicrowd_cause)
		FROM events WHERE aicrowd_due IS NOT NULL AND aicrowd_tries > 0 ORDER BY aicrowd_id, id`, schedule.FailedUpdate.Describe)
}
