-- name: AddShards
INSERT INTO shards (grading, first, count, sealed, blocked, cores, participant, class, turn)
SELECT g.id, span.first, span.count, span.sealed, span.sealed AND false = ANY (@sealed::bool[]), @cores, s.participant, @class, @turn
FROM gradings g JOIN submissions s ON s.id = g.submission, unnest(@firsts::int[], @counts::int[], @sealed::bool[]) AS span (first, count, sealed)
WHERE g.id = ANY (@gradings) ORDER BY g.id, span.first;

-- name: Unblock
UPDATE shards SET blocked = false WHERE grading = @grading AND blocked;

-- name: Lanes :index
SELECT l.cores, kind.sealed, l.turn, l.live_in_a_row, l.trial_credit, ARRAY(
    SELECT c FROM unnest('{trial,live,rescore}'::text[]) c
    WHERE (SELECT id FROM ready_shards WHERE cores = l.cores AND sealed = kind.sealed AND class = c ORDER BY turn, followed, id LIMIT 1) IS NOT NULL) AS ready
FROM lanes l, (VALUES (false), (true)) kind (sealed) ORDER BY l.cores, kind.sealed;

-- name: SetLaneCounts
-- The two kinds of one width share theirs.
UPDATE lanes SET live_in_a_row = @live_in_a_row, trial_credit = @trial_credit
WHERE cores = @cores AND (live_in_a_row, trial_credit) <> (@live_in_a_row, @trial_credit);

-- name: SetLaneTurn
UPDATE lanes SET turn = @turn WHERE cores = @cores AND turn < @turn;

-- name: Heads :index
-- What a sealed shard does never bears on a public one.
SELECT x.id, x.class, x.turn, x.followed, x.memory, x.killed_after,
    CASE WHEN x.memory IS NULL THEN (
        SELECT ((v.rules->>'memory_limit_mb')::bigint + (v.rules->>'array_memory_limit_mb')::bigint) << 20
        FROM gradings g JOIN round_versions v USING (round, amendment)
        WHERE g.id = x.grading AND EXISTS (SELECT FROM shards o WHERE o.grading = x.grading AND (x.sealed OR NOT o.sealed)
            AND (o.state = 'running' OR o.state = 'waiting' AND o.killed_after IS NOT NULL))) END AS limit_while_measured,
    ARRAY(SELECT host FROM attempts WHERE x.faults > 0 AND shard = x.id AND number > x.attempt - least(x.faults, 2) AND ending = 'fault') AS failed_on,
    (SELECT coalesce(v.rules->'reference_speed', r.standard->'reference_speed', '0')::float8
        FROM gradings g JOIN round_versions v USING (round, amendment) JOIN rounds r ON r.name = g.round WHERE g.id = x.grading) AS reference_speed
FROM unnest('{trial,live,rescore}'::text[]) c CROSS JOIN LATERAL (
    SELECT * FROM ready_shards WHERE cores = @cores AND sealed = @sealed AND class = c ORDER BY turn, followed, id LIMIT @limit) x;

-- name: FirstReady :index
SELECT x.id FROM unnest('{trial,live,rescore}'::text[]) c CROSS JOIN LATERAL (
    SELECT id FROM ready_shards WHERE cores = @cores AND sealed = @sealed AND class = c ORDER BY turn, followed, id LIMIT @limit) x;

-- name: IsReady
SELECT EXISTS (SELECT FROM ready_shards WHERE id = @shard AND cores = @cores AND sealed = @sealed);

-- name: FollowLastTurn :index
WITH last AS (
    SELECT participant, turn FROM shards
    WHERE participant = (SELECT id FROM participants WHERE name = @participant) AND class = 'live' AND cores = @cores AND state <> 'cancelled'
    ORDER BY turn DESC LIMIT 1),
marked AS (
    UPDATE shards SET followed = true
    WHERE participant = (SELECT participant FROM last) AND class = 'live' AND cores = @cores AND turn = (SELECT turn FROM last)
        AND state <> 'cancelled' AND state <> 'done')
SELECT (SELECT turn FROM last);

-- name: UnfinishedTrialShards :index
SELECT count(*) FROM shards
WHERE participant = (SELECT id FROM participants WHERE name = @participant) AND class = 'trial' AND state <> 'cancelled' AND state <> 'done';
