-- name: Rescores
SELECT * FROM counted_rescores ORDER BY id DESC OFFSET @offset LIMIT @limit;

-- name: Rescore
SELECT * FROM counted_rescores WHERE id = @id;

-- name: RescoresInto
SELECT f.* FROM rescore_facts f JOIN rescores x USING (id) WHERE x.to_round = @round ORDER BY x.applied_at, id;

-- name: OpenRescoresFrom
SELECT * FROM rescore_facts WHERE "from" = @round AND state = 'open' ORDER BY id;

-- name: NewRescoreID
SELECT nextval(pg_get_serial_sequence('rescores', 'id'));

-- name: AddRescore
INSERT INTO rescores (id, from_round, to_round, selection, reuse, form, why, from_amendment, to_amendment, created_at)
OVERRIDING SYSTEM VALUE VALUES (@id, @from, @to, @selection, @reuse, @form, @why, @from_amendment, @to_amendment, clock_timestamp());

-- name: AddToRescore
-- Without its archive a grading cannot run, but its source's failure can be judged again.
WITH added AS (
    INSERT INTO gradings (submission, round, amendment, current, rescore, basis, source, unplanned, late)
    SELECT s.id, @round, @amendment, false, @rescore, @rescore, g.id, @reuse OR s.storage = 'dropped', @joined
    FROM gradings g JOIN submissions s ON s.id = g.submission WHERE g.id = ANY (@sources) ORDER BY s.submitted_at, g.id
    RETURNING id, submission, unplanned)
SELECT id, submission FROM added WHERE NOT unplanned ORDER BY id;

-- name: SetRescoreState
UPDATE rescores SET state = @state,
    applied_at = CASE WHEN @state = 'applied' THEN clock_timestamp() ELSE applied_at END,
    reverted_at = CASE WHEN @state = 'reverted' THEN clock_timestamp() END
WHERE id = @id;

-- name: SetEffect
UPDATE rescores SET effect = @effect WHERE id = @id;

-- name: Effect
SELECT effect FROM rescores WHERE id = @id;

-- name: NoteLifts
UPDATE gradings g SET lifted = s.disqualification->>'why', lifted_since = coalesce(s.disqualification->>'since', s.disqualification->>'at')::timestamptz
FROM submissions s
WHERE s.id = ANY (@submissions) AND g.submission = s.id AND g.rescore = @rescore;

-- name: Lifts
SELECT s.id AS submission, g.lifted AS why, g.lifted_since AS since FROM gradings g JOIN submissions s ON s.id = g.submission
WHERE g.rescore = @rescore AND g.lifted IS NOT NULL AND (s.disqualification IS NULL OR (s.disqualification->'ban')::bool);
