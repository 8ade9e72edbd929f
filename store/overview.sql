-- name: Load
SELECT count(*) FILTER (WHERE state = 'queued') AS queued_gradings,
    count(*) FILTER (WHERE state = 'running') AS running_gradings,
    count(*) FILTER (WHERE state = 'parked') AS parked_gradings,
    coalesce(extract(epoch FROM now() - min(created_at) FILTER (WHERE state <> 'parked' AND rescore IS NULL AND source IS NULL
        AND NOT (SELECT imported FROM submissions WHERE id = submission))), 0)::float8 AS oldest_waiting,
    (SELECT count(*) FROM events WHERE NOT published) AS unpublished,
    (SELECT count(*) FROM events WHERE aicrowd_due IS NOT NULL) AS unreported
FROM gradings WHERE ended_at IS NULL;

-- name: ListedShards
-- The list is cut first, so that the rest is looked up only for the rows that show.
WITH listed AS (
    SELECT *, array_position('{trial,live,rescore}', class) AS urgency FROM (
        SELECT * FROM shards WHERE state IN ('running', 'parked') AND state = @state
        UNION ALL
        SELECT next.* FROM gradings g CROSS JOIN LATERAL (SELECT * FROM shards WHERE grading = g.id AND state = 'waiting' ORDER BY first LIMIT 1) next
        WHERE g.ended_at IS NULL AND @state = 'waiting') x
    ORDER BY urgency, turn, followed, id LIMIT @limit)
SELECT s.id AS submission, p.name AS participant, g.round, g.id AS grading, g.rescore,
    coalesce((SELECT coalesce(ended_at, started_at) FROM attempts WHERE shard = x.id AND number = x.attempt), x.not_before) AS since,
    x.state, x.class, x.first, x.count, x.cores, x.sealed, x.host, x.cause, x.attempt, x.progress, x.not_before - now() AS pause,
    jsonb_path_query_array(jsonb_build_array(v.public, v.sealed), '$[*].dropped[*]') AS dropped
FROM listed x JOIN gradings g ON g.id = x.grading JOIN round_versions v USING (round, amendment)
JOIN submissions s ON s.id = g.submission JOIN participants p ON p.id = s.participant
ORDER BY x.urgency, x.turn, x.followed, x.id;

-- name: FlaggedItems
SELECT s.id AS submission, p.name AS participant, g.round, g.id AS grading, g.rescore, g.flagged_at AS since, f.flagged_position, f.mlp_flag, f.failure_flag
FROM findings f JOIN gradings g ON g.id = f.grading JOIN submissions s ON s.id = g.submission JOIN participants p ON p.id = s.participant
WHERE NOT f.decided ORDER BY g.id DESC LIMIT @limit;

-- name: FailedUpdates
SELECT submission, coalesce(grading #>> '{submission,participant}', '') AS participant, coalesce(grading #>> '{round,name}', '') AS round,
    coalesce((grading->>'id')::bigint, 0) AS grading, created_at AS since, aicrowd_due = 'infinity' AS parked, aicrowd_cause AS cause
FROM events WHERE aicrowd_due IS NOT NULL AND aicrowd_tries > 0 ORDER BY aicrowd_id, id LIMIT @limit;
