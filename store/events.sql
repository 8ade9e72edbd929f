-- name: EventFacts
SELECT g.id AS grading, g.state, g.current, s.imported, g.round = s.round AS own_round, s.aicrowd_id, r.hidden, r.final, r.unsealed
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN rounds r ON r.name = g.round
WHERE g.id = ANY (@gradings) ORDER BY g.id;

-- name: AddEvents :index
-- OFFSET 0 makes the planner look each grading up, however many it expects.
INSERT INTO events (submission, type, grading, aicrowd_id, aicrowd_due)
SELECT s.id, news.type, (SELECT detail FROM grading_details WHERE id = news.grading), s.aicrowd_id, CASE WHEN news.to_aicrowd THEN now() END
FROM unnest(@gradings::bigint[], @types::text[], @to_aicrowd::bool[]) AS news (grading, type, to_aicrowd)
CROSS JOIN LATERAL (SELECT * FROM submissions WHERE id = (SELECT submission FROM gradings WHERE id = news.grading) OFFSET 0) s;

-- name: AddRejection
-- A stray message must not clear the score of a submission that AIcrowd knows by that id.
INSERT INTO events (submission, type, rejection, aicrowd_id, aicrowd_due)
VALUES (@submission, 'rejected', @rejection, @aicrowd_id,
    CASE WHEN @aicrowd_id <> '' AND NOT EXISTS (SELECT FROM submissions WHERE aicrowd_id = @aicrowd_id) THEN now() END);

-- name: LastRejection
SELECT id, rejection FROM events WHERE submission = @submission AND type = 'rejected' ORDER BY id DESC LIMIT 1;

-- name: NoteEventStream
WITH lost AS (UPDATE event_stream SET name = @stream WHERE name < @stream RETURNING true)
UPDATE events SET published = false WHERE EXISTS (SELECT FROM lost) AND published AND created_at > now() - @keep::interval;

-- name: UnpublishedEvents :index
SELECT id, submission, type, created_at AS at, grading, rejection, aicrowd_id, retracts FROM events WHERE NOT published ORDER BY id LIMIT 100;

-- name: MarkPublished
UPDATE events SET published = true, retracts = false WHERE id = ANY (@events);

-- name: PruneEvents
DELETE FROM events WHERE id IN (
    SELECT id FROM events WHERE created_at < now() - @keep::interval AND published AND aicrowd_due IS NULL LIMIT @limit FOR UPDATE SKIP LOCKED);
