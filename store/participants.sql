-- name: AddParticipant
INSERT INTO participants (name) SELECT @name::text WHERE NOT EXISTS (SELECT FROM participants WHERE name = @name);

-- name: Names
SELECT name, name AS current FROM participants UNION SELECT name, name FROM named_tokens
UNION SELECT a.name, p.name FROM aliases a JOIN participants p ON p.id = a.participant ORDER BY 1;

-- name: SubmissionsOf
SELECT (SELECT detail FROM submission_details WHERE id = s.id) FROM submissions s
WHERE s.participant = (SELECT id FROM participants WHERE name = @participant);

-- name: Owners
SELECT coalesce(jsonb_object_agg(s.id, p.name), '{}') FROM submissions s JOIN participants p ON p.id = s.participant WHERE s.id = ANY (@submissions);

-- name: AddBan
INSERT INTO bans (participant, why) SELECT id, @why FROM participants WHERE name = @participant
ON CONFLICT (participant) DO UPDATE SET why = @why;

-- name: RemoveBan
DELETE FROM bans WHERE participant = (SELECT id FROM participants WHERE name = @participant);

-- name: BanOf
SELECT p.name AS participant, b.why, b.at FROM bans b JOIN participants p ON p.id = b.participant WHERE p.name = @participant;

-- name: Bans
SELECT p.name AS participant, b.why, b.at FROM bans b JOIN participants p ON p.id = b.participant ORDER BY b.at DESC;
