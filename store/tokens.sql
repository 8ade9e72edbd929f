-- name: AddToken
INSERT INTO tokens (sha256, role, name) VALUES (@sha256, @role, @name) RETURNING id;

-- name: AddParticipantToken
INSERT INTO tokens (sha256, role, participant) SELECT @sha256, 'participant', id FROM participants WHERE name = @name RETURNING id;

-- name: RevokeToken
UPDATE tokens SET revoked = true WHERE id = @id RETURNING (SELECT name FROM named_tokens WHERE id = @id);

-- name: Authenticate
SELECT id, role, name, created_at, revoked FROM named_tokens WHERE sha256 = @sha256 AND NOT revoked;

-- name: Tokens
SELECT id, role, name, created_at, revoked FROM named_tokens ORDER BY id;

-- name: IndexTokens
SELECT coalesce(jsonb_object_agg(encode(sha256, 'hex'), id), '{}') FROM tokens WHERE NOT revoked;

-- name: CreateGrant
WITH expired AS (DELETE FROM grants WHERE sha256 IN (SELECT sha256 FROM grants WHERE expires_at < now() FOR UPDATE SKIP LOCKED))
INSERT INTO grants VALUES (@sha256, @token, @round, @submission, now() + @life::interval);

-- name: Grant
SELECT t.id, t.role, t.name, t.created_at, t.revoked, g.round, g.submission FROM grants g JOIN named_tokens t ON t.id = g.token
WHERE g.sha256 = @sha256 AND g.expires_at > now() AND NOT t.revoked;
