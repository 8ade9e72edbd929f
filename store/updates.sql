-- aicrowd_due is NULL when there is nothing to send, and infinity while an update is parked.

-- name: LockNextUpdate :index
-- The lock is advisory, as a lock on the row would hold up the publishing of events.
SELECT id FROM (
    SELECT id, aicrowd_id FROM events e
    WHERE aicrowd_due <= now() AND NOT EXISTS (SELECT FROM events WHERE aicrowd_id = e.aicrowd_id AND aicrowd_due IS NOT NULL AND id < e.id)
    ORDER BY aicrowd_due, id LIMIT 20) due
WHERE pg_try_advisory_xact_lock(@key, hashtext(aicrowd_id)) LIMIT 1;

-- name: DueUpdate :index
SELECT id, submission, type, created_at AS at, grading, rejection, aicrowd_id, retracts,
    aicrowd_tries AS tries, aicrowd_refusals AS refusals, now() - created_at AS age,
    EXISTS (SELECT FROM events WHERE aicrowd_id = e.aicrowd_id AND aicrowd_due IS NOT NULL AND id > e.id) AS overtaken
FROM events e WHERE id = @id AND aicrowd_due <= now();

-- name: DelayUpdate
-- An admin may have dropped the update while it was being sent.
UPDATE events SET aicrowd_tries = aicrowd_tries + 1, aicrowd_refusals = @refusals, aicrowd_cause = @cause,
    aicrowd_due = CASE WHEN @parked THEN 'infinity' ELSE clock_timestamp() + @pause::interval END
WHERE id = @id AND aicrowd_due IS NOT NULL;

-- name: EndUpdate
UPDATE events SET aicrowd_due = NULL, aicrowd_cause = '' WHERE id = @id;

-- name: SetReporter
INSERT INTO reporters VALUES (@host, now()) ON CONFLICT (host) DO UPDATE SET seen_at = now();

-- name: DropUnwantedUpdates
-- Waiting for the rows that the publishing of events has locked could deadlock; the next call gets them.
WITH retired AS (DELETE FROM reporters WHERE host = @host)
UPDATE events SET aicrowd_due = NULL WHERE id IN (
    SELECT id FROM events
    WHERE aicrowd_due IS NOT NULL AND NOT EXISTS (SELECT FROM reporters WHERE host <> @host AND seen_at > now() - interval '7 days')
    FOR UPDATE SKIP LOCKED);

-- name: DropUpdates
UPDATE events SET aicrowd_due = NULL
WHERE aicrowd_due IS NOT NULL AND submission = @submission
    AND (NOT @if_parked OR EXISTS (SELECT FROM events WHERE submission = @submission AND aicrowd_due = 'infinity'));

-- name: ResumeUpdates
-- An update that a later one has overtaken is dropped, as AIcrowd may never take it.
UPDATE events e SET aicrowd_tries = 0, aicrowd_refusals = 0,
    aicrowd_due = CASE WHEN NOT EXISTS (SELECT FROM events WHERE aicrowd_id = e.aicrowd_id AND aicrowd_due IS NOT NULL AND id > e.id) THEN now() END
WHERE aicrowd_due = 'infinity' AND @submission IN ('', submission);
