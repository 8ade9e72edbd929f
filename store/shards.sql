-- name: StartAttempt
WITH started AS (
    UPDATE shards SET state = 'running', attempt = attempt + 1, host = @host, lease = @term, renewed_at = clock_timestamp()
    WHERE id = @shard AND state = 'waiting' RETURNING id AS shard, attempt, first, count, sealed, grading),
noted AS (INSERT INTO attempts (shard, number, host) SELECT shard, attempt, @host FROM started)
SELECT * FROM started;

-- name: Leased
SELECT h.id AS shard, attempt, first, count, sealed, grading, host, class, turn, cores, faults, coalesce(memory, 0) AS memory,
    (SELECT name FROM participants WHERE id = h.participant) AS participant, (SELECT turn FROM lanes WHERE cores = h.cores) AS lane_turn
FROM shards h WHERE id = @shard AND attempt = @attempt AND state || '' = 'running';

-- name: Renew :index
-- Most renewals write nothing. Waiting for a row could deadlock, and the next call gets it. The empty text keeps the planner on the ids.
WITH mine AS (SELECT * FROM unnest(@shards::bigint[], @attempts::int[], @done::int[]) AS mine (id, attempt, done)),
due AS (
    SELECT id, done FROM mine JOIN shards h USING (id, attempt)
    WHERE id = ANY (@shards) AND state || '' = 'running' AND (progress <> done OR renewed_at < now() - lease / 6) FOR NO KEY UPDATE OF h SKIP LOCKED),
renewed AS (UPDATE shards h SET renewed_at = now(), progress = done FROM due WHERE h.id = ANY (@shards) AND h.id = due.id)
SELECT id AS shard, attempt FROM mine EXCEPT SELECT id, attempt FROM shards WHERE id = ANY (@shards) AND state || '' = 'running';

-- name: ExpiredLeases :index
-- While the database was down nobody could renew, so its start renews every lease.
SELECT id AS shard, attempt FROM shards WHERE state = 'running' AND greatest(renewed_at, pg_postmaster_start_time()) + lease < now();

-- name: EndAttempt
WITH moved AS (UPDATE shards SET state = @state, progress = CASE WHEN @state = 'done' THEN count ELSE 0 END WHERE id = @shard)
UPDATE attempts SET ended_at = now(), ending = @ending, cause = @cause, detail = @detail WHERE shard = @shard AND number = @attempt;

-- name: CountFault
UPDATE shards SET faults = faults + 1, cause = @cause, not_before = now() + @pause::interval, oversized_at = CASE WHEN @oversized THEN now() END
WHERE id = @shard;

-- name: Attempts
SELECT h.first AS first_mlp, a.number, a.host, a.started_at, a.ended_at, coalesce(a.ending, 'running') AS ending, a.cause, a.detail
FROM attempts a JOIN shards h ON h.id = a.shard WHERE h.grading = @grading ORDER BY h.first, a.number;

-- name: RaiseMemory
UPDATE shards SET memory = @bytes
WHERE grading = @grading AND (sealed OR NOT @only_sealed) AND state <> 'done' AND coalesce(memory, 0) < @bytes::bigint AND killed_after IS NULL;

-- name: ForgetMemory
UPDATE shards SET memory = NULL, killed_after = CASE WHEN id = @killed THEN @done ELSE killed_after END
WHERE grading = @grading AND (sealed OR NOT @only_sealed) AND state <> 'done';

-- name: ParkSiblings
UPDATE shards SET state = 'parked', cause = @cause, oversized_at = NULL WHERE grading = @grading AND (sealed OR NOT @only_sealed) AND state = 'waiting';

-- name: ParkParticipant
WITH parked AS (
    UPDATE shards SET state = 'parked', cause = @cause, oversized_at = NULL
    WHERE participant = (SELECT id FROM participants WHERE name = @participant) AND class <> 'rescore' AND state = 'waiting' AND grading <> @except
    RETURNING grading)
SELECT DISTINCT grading FROM parked ORDER BY 1;

-- name: ParkedCauses
SELECT DISTINCT cause FROM shards WHERE state = 'parked';

-- name: ResumeShards
WITH resumed AS (
    UPDATE shards h SET state = 'waiting', faults = 0, not_before = now() FROM gradings g
    WHERE h.state = 'parked' AND g.id = h.grading AND @submission IN ('', g.submission) AND @cause IN ('', h.cause)
    RETURNING h.grading, g.submission)
SELECT grading, submission, count(*) AS shards FROM resumed GROUP BY 1, 2 ORDER BY 1;
