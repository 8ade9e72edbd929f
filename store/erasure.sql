-- name: NoteErasures
INSERT INTO erasures (submission, archive, submitted_at) SELECT id, archive, submitted_at FROM submissions WHERE id = ANY (@submissions);

-- name: LoosenPredictions :index
INSERT INTO loose_predictions
SELECT prediction FROM results WHERE grading = ANY (ARRAY(SELECT id FROM gradings WHERE submission = ANY (@submissions))) AND prediction IS NOT NULL;

-- name: AnyLoosePrediction
SELECT EXISTS (SELECT FROM loose_predictions);

-- name: SweepPredictions :index
WITH loose AS (DELETE FROM loose_predictions WHERE ctid = ANY (ARRAY(SELECT ctid FROM loose_predictions LIMIT 200)) RETURNING sha256),
gone AS (
    DELETE FROM predictions
    WHERE sha256 = ANY (ARRAY(SELECT sha256 FROM loose WHERE (SELECT true FROM results WHERE prediction = loose.sha256 LIMIT 1) IS NULL))
    RETURNING encode(sha256, 'hex') AS name)
UPDATE objects SET due = now() WHERE kind IN ('predictions', 'final-layers') AND name = ANY (ARRAY(TABLE gone));

-- name: DeleteSubmissions :index
WITH gone AS (DELETE FROM gradings WHERE submission = ANY (@submissions) RETURNING id),
their_shards AS (DELETE FROM shards WHERE grading IN (SELECT id FROM gone) RETURNING id),
their_attempts AS (DELETE FROM attempts WHERE shard IN (SELECT id FROM their_shards)),
their_results AS (DELETE FROM results WHERE grading IN (SELECT id FROM gone)),
their_lines AS (DELETE FROM standings WHERE grading IN (SELECT id FROM gone)),
their_events AS (DELETE FROM events WHERE submission = ANY (@submissions))
DELETE FROM submissions WHERE id = ANY (@submissions);

-- name: LastEvent
SELECT coalesce(max(id), 0) FROM events;

-- name: RetractEvents :index
-- All events of a submission go out again, if one of them has shown the word.
UPDATE events e SET published = false, retracts = e.id = (SELECT min(id) FROM events WHERE submission = e.submission)
WHERE submission IN (SELECT submission FROM events
    WHERE id > @since AND (grading #>> '{submission,disqualification,why}' ~ @word OR grading #>> '{submission,description}' ~ @word));

-- name: EraseWordInReasons
WITH in_rescores AS (UPDATE rescores SET why = regexp_replace(why, @word, @erased, 'g') WHERE why ~ @word),
in_bans AS (UPDATE bans SET why = regexp_replace(why, @word, @erased, 'g') WHERE why ~ @word),
in_gradings AS (UPDATE gradings SET lifted = regexp_replace(lifted, @word, @erased, 'g') WHERE lifted ~ @word)
UPDATE audit SET why = regexp_replace(why, @word, @erased, 'g') WHERE why ~ @word;

-- name: EraseWordInSubmissions
UPDATE submissions SET description = regexp_replace(description, @word, @erased, 'g'),
    disqualification = replace_at(disqualification, '{why}', @word, @erased),
    clearance = replace_at(clearance, '{why}', @word, @erased)
WHERE description ~ @word OR disqualification->>'why' ~ @word OR clearance->>'why' ~ @word;

-- name: EraseWordInEvents :index
UPDATE events SET grading = replace_at(replace_at(replace_at(grading,
    '{submission,disqualification,why}', @word, @erased),
    '{submission,clearance,why}', @word, @erased),
    '{submission,description}', @word, @erased)
WHERE id > @since AND (grading #>> '{submission,disqualification,why}' ~ @word OR grading #>> '{submission,clearance,why}' ~ @word
    OR grading #>> '{submission,description}' ~ @word);

-- name: EraseActsOfParticipant
WITH by_them AS (UPDATE audit SET who = @erased WHERE who = @name AND subject = ANY (@submissions) AND action NOT IN ('ban', 'unban')),
on_them AS (UPDATE audit SET subject = @erased WHERE subject = @name AND action IN ('ban', 'unban'))
UPDATE rescores SET selection = jsonb_set(selection, '{participant}', to_jsonb(@erased::text)) WHERE selection->>'participant' = @name;

-- name: EraseRejections :index
WITH gone AS (DELETE FROM events WHERE id > @since AND strpos(rejection->>'message', @quoted_name) > 0 RETURNING submission)
INSERT INTO erasures (submission, archive) SELECT DISTINCT submission, '' FROM gone WHERE submission <> '';

-- name: DeleteParticipant
WITH gone AS (DELETE FROM participants WHERE name = @name RETURNING id),
their_ban AS (DELETE FROM bans WHERE participant IN (SELECT id FROM gone)),
their_tokens AS (DELETE FROM tokens WHERE participant IN (SELECT id FROM gone) RETURNING id),
in_audit AS (UPDATE audit SET subject = t.id || ': ' || @erased FROM their_tokens t WHERE starts_with(action, 'token ') AND starts_with(subject, t.id || ': '))
INSERT INTO erased_names VALUES (sha256(convert_to(@name, 'UTF8')), clock_timestamp()) ON CONFLICT (sha256) DO UPDATE SET at = excluded.at;

-- name: AddErasure
INSERT INTO erasures (submission, archive, submitted_at) VALUES (@submission, @archive, @submitted_at);

-- name: Erasures
SELECT submission, submitted_at, CASE WHEN EXISTS (SELECT FROM submissions WHERE archive = e.archive) THEN '' ELSE archive END AS archive
FROM erasures e WHERE at > @since AND NOT EXISTS (SELECT FROM submissions WHERE id = e.submission);

-- name: PruneErasedNames
DELETE FROM erased_names WHERE at < now() - @keep::interval;
