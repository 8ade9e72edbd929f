-- name: AddSubmission
-- A trial's one grading is never current, which keeps it out of rankings, events and re-scores.
WITH added AS (
    INSERT INTO submissions (id, participant, round, archive, aicrowd_id, link_key, submitted_at, imported, official_score, trial, file_name, storage)
    VALUES (@id, (SELECT id FROM participants WHERE name = @participant), @round, @archive, @aicrowd_id, @link_key, @submitted_at,
        @imported, @official_score, @trial, @file_name, CASE WHEN @spare THEN 'spare' ELSE 'kept' END))
INSERT INTO gradings (submission, round, amendment, current) VALUES (@id, @round, @amendment, NOT @trial) RETURNING id;

-- name: Describe
UPDATE submissions SET description = @description WHERE id = @submission AND description = '';

-- name: MendImport
WITH team AS (SELECT id FROM participants WHERE name = @participant),
its_shards AS (UPDATE shards SET participant = (TABLE team) WHERE grading IN (SELECT id FROM gradings WHERE submission = @id))
UPDATE submissions SET participant = (TABLE team), submitted_at = @submitted_at, official_score = @official_score, late = @late, nominated = @nominated
WHERE id = @id;

-- name: Started
SELECT EXISTS (SELECT FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.submission = @submission AND h.attempt > 0);

-- name: SetDisqualification
UPDATE submissions SET disqualification = @mark::jsonb || jsonb_build_object('at', clock_timestamp(), 'since',
    coalesce(@mark::jsonb->'since', disqualification->'since', disqualification->'at', to_jsonb(clock_timestamp())))
WHERE id = ANY (@submissions);

-- name: SetWithdrawal
UPDATE submissions SET withdrawal = @mark, nominated = false, storage = CASE WHEN storage = 'kept' AND NOT @used_quota THEN 'spare' ELSE storage END
WHERE id = @submission;

-- name: SetLate
UPDATE submissions SET late = @late WHERE id = ANY (@submissions);

-- name: SetNominations
UPDATE submissions SET nominated = NOT nominated
WHERE participant = (SELECT id FROM participants WHERE name = @participant) AND round = @round AND nominated <> (id = ANY (@chosen));

-- name: SetClearance
UPDATE submissions SET clearance = @mark WHERE id = @submission;

-- name: Spares :index
SELECT id AS submission, archive_size(s.archive) AS bytes,
    s.disqualification IS NOT NULL OR EXISTS (
        SELECT FROM gradings WHERE submission = s.id AND (ended_at IS NULL OR s.trial AND s.withdrawal IS NULL AND stop = 'held')) AS needed
FROM submissions s WHERE participant = (SELECT id FROM participants WHERE name = @participant) AND storage = 'spare'
ORDER BY submitted_at DESC;

-- name: WithoutArchives
SELECT id FROM submissions WHERE id = ANY (@submissions) AND storage = 'dropped' ORDER BY id;

-- name: DropArchives
WITH released AS (UPDATE submissions SET storage = 'dropped' WHERE id = ANY (@submissions) RETURNING archive),
unused AS (
    SELECT DISTINCT archive FROM released r
    WHERE NOT EXISTS (SELECT FROM submissions WHERE archive = r.archive AND storage <> 'dropped' AND id <> ALL (@submissions))),
in_pieces AS (DELETE FROM archive_chunks WHERE archive IN (TABLE unused)),
in_bucket AS (UPDATE objects SET due = now() WHERE kind = 'archives' AND name IN (TABLE unused))
SELECT coalesce(sum(archive_size(archive)), 0) FROM unused;

-- name: OldTrials
SELECT id FROM (
    SELECT * FROM submissions WHERE participant = (SELECT id FROM participants WHERE name = @participant) AND trial
    ORDER BY submitted_at DESC OFFSET @keep) s
WHERE storage = 'dropped' AND submitted_at < @since;
