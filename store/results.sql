-- name: AddPrediction
WITH known AS (UPDATE predictions SET stored_at = clock_timestamp(), data = coalesce(data, @data) WHERE sha256 = decode(@sha256, 'hex') RETURNING true)
INSERT INTO predictions (sha256, data) SELECT decode(@sha256, 'hex'), @data WHERE NOT EXISTS (SELECT FROM known);

-- name: AddResult
INSERT INTO results (grading, position, sealed, reason, flops, compute, final_mse, score, detail, pack, prediction)
VALUES (@grading, @position, @sealed, @reason, @flops, @compute, @final_mse, @score, @detail, @pack, decode(nullif(@prediction, ''), 'hex'));

-- name: ResultDetails
SELECT detail, pack FROM results WHERE grading = @grading AND (detail IS NOT NULL OR pack IS NOT NULL);

-- name: FlagGrading
-- A flag that comes with a stored run is as old as that run, so a clearance still covers it.
UPDATE gradings g SET flagged = true, suspect = suspect OR @suspect,
    flagged_at = greatest(flagged_at, coalesce((SELECT flagged_at FROM gradings WHERE id = g.source AND @reused), now()))
WHERE id = @grading;

-- name: Scores
SELECT position, sealed, reason, score, final_mse FROM results WHERE grading = @grading ORDER BY position;

-- name: TallyShards :index
SELECT g.state, bool_and(h.state = 'done') AS all_done, bool_or(h.state = 'parked') AS any_parked, bool_or(h.attempt > 0) AS any_started,
    bool_and(h.sealed OR h.state = 'done') AS public_done, bool_and(h.sealed OR h.attempt > 0) AS public_started, bool_or(h.blocked) AS any_blocked,
    (SELECT a.detail->'failure' FROM shards x JOIN attempts a ON a.shard = x.id
        WHERE x.grading = @grading AND x.sealed AND a.ending = 'done' AND a.detail->'failure' IS NOT NULL ORDER BY x.first LIMIT 1) AS sealed_failure
FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.id = @grading GROUP BY g.id;

-- name: SetState
UPDATE gradings SET state = @state WHERE id = @grading;

-- name: SetGraded
UPDATE gradings SET state = 'graded', ended_at = now(), public = @public, sealed = @sealed, public_score = @public_score, full_score = @full_score,
    tie_scores = @tie_scores
WHERE id = @grading;

-- name: SetFailed
UPDATE gradings SET state = 'failed', ended_at = now(), failure = @failure, failed_sealed = @sealed,
    flagged = flagged OR @flagged, flagged_at = CASE WHEN @flagged THEN coalesce(flagged_at, now()) ELSE flagged_at END
WHERE id = @grading;

-- name: ExtensionsOf
SELECT g.submission, v.extensions FROM gradings g JOIN round_versions v USING (round, amendment) WHERE g.id = @grading;
