-- name: CurrentName
SELECT coalesce((SELECT p.name FROM aliases a JOIN participants p ON p.id = a.participant WHERE a.name = @name), @name);

-- name: Participants
SELECT p.name, p.prize, ARRAY(SELECT name FROM aliases WHERE participant = p.id ORDER BY name) AS aliases,
    EXISTS (SELECT FROM bans WHERE participant = p.id) AS banned,
    (SELECT count(*) FROM submissions WHERE participant = p.id AND NOT trial) AS submissions,
    (SELECT count(*) FROM tokens WHERE participant = p.id AND NOT revoked) AS tokens,
    (SELECT coalesce(jsonb_agg(g ORDER BY round), '[]') FROM team_grants g WHERE participant = p.id) AS grants
FROM participants p WHERE @name IN ('', p.name) ORDER BY p.name OFFSET @offset LIMIT @limit;

-- name: SetPrize
UPDATE participants SET prize = @prize WHERE name = @name;

-- name: RenameParticipant
WITH renamed AS (UPDATE participants SET name = @new WHERE name = @old RETURNING id),
taken_back AS (DELETE FROM aliases WHERE name = @new)
INSERT INTO aliases SELECT @old, id FROM renamed;

-- name: RenameInSelections
UPDATE rescores SET selection = jsonb_set(selection, '{participant}', to_jsonb(@new::text)) WHERE selection->>'participant' = @old;

-- name: MoveParticipant
WITH gone AS (SELECT id FROM participants WHERE name = @old),
stays AS (SELECT id FROM participants WHERE name = @new),
their_submissions AS (UPDATE submissions SET participant = (TABLE stays) WHERE participant = (TABLE gone) RETURNING id),
their_shards AS (
    UPDATE shards SET participant = (TABLE stays) WHERE grading IN (SELECT id FROM gradings WHERE submission IN (TABLE their_submissions))),
their_tokens AS (UPDATE tokens SET participant = (TABLE stays) WHERE participant = (TABLE gone)),
their_aliases AS (UPDATE aliases SET participant = (TABLE stays) WHERE participant = (TABLE gone))
DELETE FROM standings WHERE participant = (TABLE gone);

-- name: ReplaceParticipant
WITH gone AS (DELETE FROM participants WHERE name = @old)
INSERT INTO aliases SELECT @old, id FROM participants WHERE name = @new;

-- name: GrantOf
SELECT round, submissions, until FROM team_grants WHERE round = @round AND participant = (SELECT id FROM participants WHERE name = @participant);

-- name: SetGrant
INSERT INTO team_grants SELECT @round, id, @submissions, @until FROM participants WHERE name = @participant
ON CONFLICT (round, participant) DO UPDATE SET submissions = @submissions, until = @until;

-- name: EraseWordInActsOnTeams
UPDATE audit SET subject = regexp_replace(subject, @word, @erased, 'g'), detail = regexp_replace(detail, @word, @erased, 'g')
WHERE starts_with(action, 'participant ');
