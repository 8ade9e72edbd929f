-- +goose Up

-- Hosts that are running change no grading meanwhile: this is the changeLock of package store.
SELECT pg_advisory_xact_lock(444300616705);

ALTER TABLE rounds ADD unsealed_at timestamptz;
UPDATE rounds r SET unsealed_at = (SELECT min(at) FROM audit WHERE action = 'round unseal' AND subject = r.name) WHERE unsealed;

-- When its last fault was that the entry did not fit the host.
ALTER TABLE shards ADD oversized_at timestamptz;
UPDATE shards SET oversized_at = not_before WHERE state = 'parked' AND starts_with(cause, 'host_too_small');

-- The tries that AIcrowd answered with a refusal which may pass.
ALTER TABLE events ADD aicrowd_refusals int NOT NULL DEFAULT 0;

-- Hosts that send updates to AIcrowd. Without any, updates are dropped.
CREATE TABLE reporters (
    host    text PRIMARY KEY,
    seen_at timestamptz NOT NULL
);
INSERT INTO reporters SELECT name, seen_at FROM hosts WHERE serving; -- until each says otherwise

ALTER TABLE submissions ADD disqualification jsonb; -- a contest.Disqualification
ALTER TABLE gradings ADD lifted text; -- the reason of the one that applying this grading lifted

-- Under schema 1 only the audit log tells a disqualification from a cancellation,
-- and an admin undid one by applying a re-score that named the submission.
-- Its reason was written for admins, and may tell of sealed MLPs, so it stays in that log.
UPDATE submissions s SET disqualification = jsonb_build_object('why', '', 'at', a.at)
FROM (SELECT DISTINCT ON (subject) * FROM audit WHERE action = 'disqualify' ORDER BY subject, id DESC) a
WHERE a.subject = s.id
  AND NOT EXISTS (SELECT FROM rescores x WHERE x.state = 'applied' AND x.created_at > a.at AND x.selection->'ids' ? s.id);

-- Any other re-score may have brought one back by mistake. Those gradings are cancelled, and the pipeline is told.
CREATE TEMPORARY TABLE revived ON COMMIT DROP AS
SELECT g.id, g.submission, g.round, g.current, s.participant, s.disqualification FROM gradings g JOIN submissions s ON s.id = g.submission
WHERE s.disqualification IS NOT NULL AND g.state NOT IN ('failed', 'cancelled')
  AND NOT EXISTS (SELECT FROM rescores x WHERE x.id = g.rescore AND x.state = 'open' AND x.selection->'ids' ? s.id);

UPDATE gradings SET state = 'cancelled', public_score = NULL, full_score = NULL, ended_at = coalesce(ended_at, now())
WHERE id IN (SELECT id FROM revived);

WITH stopped AS (UPDATE shards SET state = 'cancelled' WHERE grading IN (SELECT id FROM revived) AND state <> 'done' RETURNING id)
UPDATE attempts SET ended_at = now(), ending = 'cancelled' WHERE shard IN (SELECT id FROM stopped) AND ending IS NULL;

INSERT INTO events (submission, type, grading, aicrowd_id, aicrowd_due)
SELECT v.submission, 'failed', jsonb_set(e.grading || '{"state": "cancelled"}', '{submission,disqualification}', v.disqualification),
    e.aicrowd_id, CASE WHEN e.aicrowd_id <> '' AND e.grading #>> '{submission,round}' = v.round THEN now() END
FROM revived v CROSS JOIN LATERAL (
    SELECT * FROM events WHERE submission = v.submission AND (grading->>'id')::bigint = v.id ORDER BY id DESC LIMIT 1) e
WHERE v.current ORDER BY v.id;

DELETE FROM standings WHERE grading IN (SELECT id FROM revived);
INSERT INTO standings
SELECT DISTINCT ON (g.round, s.participant) g.round, s.participant, g.id,
    CASE WHEN r.unsealed THEN g.full_score ELSE g.public_score END AS score, s.submitted_at
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN rounds r ON r.name = g.round
WHERE g.current AND g.state = 'graded' AND (g.round, s.participant) IN (SELECT round, participant FROM revived)
ORDER BY g.round, s.participant, score, s.submitted_at, g.id
ON CONFLICT DO NOTHING;
