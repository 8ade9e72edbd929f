-- name: StoppableGradings
SELECT id AS grading, coalesce(rescore, 0) AS rescore, coalesce(source, 0) AS source, ended_at IS NOT NULL AS ended,
    EXISTS (SELECT FROM rescores WHERE id = g.rescore AND state = 'open') AS in_open_rescore
FROM gradings g WHERE submission = @submission;

-- name: StopGradings
UPDATE gradings SET state = 'cancelled', stop = @why, ended_at = coalesce(ended_at, now()) WHERE id = ANY (@gradings) AND state <> 'failed';

-- name: StopShards :index
-- A host that runs one then finds its lease gone, and kills the worker.
WITH stopped AS (UPDATE shards SET state = 'cancelled' WHERE grading = ANY (@gradings) AND state <> 'done' RETURNING id)
UPDATE attempts SET ended_at = now(), ending = 'cancelled' WHERE shard IN (SELECT id FROM stopped) AND ending IS NULL;

-- name: UnstoppedGradings
SELECT id FROM gradings WHERE submission = ANY (@submissions) AND stop IS NULL;

-- name: Unhold
WITH freed AS (
    UPDATE gradings g SET stop = NULL, ended_at = CASE WHEN full_score IS NOT NULL THEN ended_at END,
        state = CASE WHEN full_score IS NOT NULL THEN 'graded'
            WHEN EXISTS (SELECT FROM shards WHERE grading = g.id AND attempt > 0) THEN 'running'
            ELSE 'queued' END
    FROM submissions s
    WHERE s.id = ANY (@submissions) AND g.submission = s.id AND g.stop = 'held' AND s.disqualification IS NULL AND s.withdrawal IS NULL AND NOT s.late
    RETURNING g.id),
resumed AS (UPDATE shards SET state = 'waiting', progress = 0, faults = 0, not_before = now() WHERE grading IN (SELECT id FROM freed) AND state = 'cancelled')
SELECT count(*) FROM freed;
