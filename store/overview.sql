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

-- name: UnfinishedWork
-- Nothing here may follow from the state, the time or the memory of a sealed shard.
WITH unfinished AS (
    SELECT g.id, g.round, g.amendment, g.source, g.created_at, h.*
    FROM gradings g CROSS JOIN LATERAL (
        SELECT participant, class, turn, cores FROM shards WHERE grading = g.id ORDER BY first LIMIT 1) h
    WHERE g.ended_at IS NULL AND g.state <> 'parked' AND (@rescores OR h.class <> 'rescore')),
lately AS MATERIALIZED (
    SELECT r.round, (
        SELECT avg(public_pace(grading)) FROM (SELECT grading FROM standings WHERE round = r.round ORDER BY grading DESC LIMIT 100) latest) AS pace
    FROM (SELECT DISTINCT round FROM unfinished) r),
teams AS MATERIALIZED (
    SELECT t.*, public_pace(last.id) AS pace, (SELECT max(memory) FROM shards WHERE grading = last.id AND NOT sealed) AS memory
    FROM (SELECT DISTINCT participant, round FROM unfinished) t CROSS JOIN LATERAL (
        SELECT g.id FROM submissions s JOIN gradings g ON g.submission = s.id AND g.round = s.round
        WHERE s.participant = t.participant AND s.round = t.round AND g.state = 'graded' AND g.reused = 0 ORDER BY s.submitted_at DESC LIMIT 1) last)
SELECT u.id AS grading, u.created_at AS since, u.round, u.participant, u.class, u.turn, u.cores, own.public, own.sealed, own.elapsed, own.shard_size,
    EXISTS (SELECT FROM shards WHERE participant = u.participant AND class = 'live' AND cores = u.cores AND state <> 'cancelled' AND turn > u.turn)
        AND u.class = 'live' AS followed,
    coalesce(own.memory, t.memory, 0) AS memory, coalesce(public_pace(u.id), public_pace(u.source)) AS pace, t.pace AS team_pace, l.pace AS round_pace,
    (v.rules->'wall_time_limit_s')::float8 AS wall_limit, coalesce(v.rules->'reference_speed', r.standard->'reference_speed', '0')::float8 AS reference_speed
FROM unfinished u JOIN round_versions v USING (round, amendment) JOIN rounds r ON r.name = u.round
JOIN lately l ON l.round = u.round LEFT JOIN teams t ON t.round = u.round AND t.participant = u.participant
CROSS JOIN LATERAL (
    SELECT coalesce(sum(count) FILTER (WHERE NOT sealed AND state <> 'done'), 0) AS public, coalesce(sum(count) FILTER (WHERE sealed AND NOT reused), 0) AS sealed,
        max(count) AS shard_size, max(memory) FILTER (WHERE NOT sealed) AS memory,
        coalesce(sum((SELECT extract(epoch FROM now() - started_at) FROM attempts WHERE shard = h.id AND number = h.attempt))
            FILTER (WHERE NOT sealed AND state = 'running'), 0)::float8 AS elapsed
    FROM shards h WHERE grading = u.id) own;

-- name: BusyCores
SELECT coalesce(sum(cores), 0) FROM shards WHERE state = 'running' AND host = ANY (@hosts);
