-- name: AdmissionFacts
SELECT (SELECT detail FROM submission_details WHERE id = @id) AS earlier,
    (SELECT detail FROM round_details WHERE name = @round AND in_force) AS round,
    EXISTS (SELECT FROM rounds other JOIN mlps shown ON shown.round = other.name JOIN mlps hidden USING (weights)
        WHERE other.unsealed_at > @sent_at AND shown.sealed AND hidden.round = @round AND hidden.sealed) AS exposed,
    EXISTS (SELECT FROM bans b JOIN participants p ON p.id = b.participant WHERE p.name = @participant) AS banned,
    (SELECT at FROM erased_names WHERE sha256 = sha256(convert_to(@participant, 'UTF8'))) AS erased_at,
    EXISTS (SELECT FROM tokens WHERE participant = (SELECT id FROM participants WHERE name = @participant)) AS has_token,
    coalesce((SELECT to_jsonb(g) FROM team_grants g WHERE round = @round AND participant = (SELECT id FROM participants WHERE name = @participant)), '{}') AS grant;

-- name: CountOversized :index
WITH team AS (SELECT id FROM participants WHERE name = @participant),
theirs AS (
    SELECT grading, class, oversized_at FROM shards WHERE state = 'parked' AND participant = (SELECT id FROM team)
    UNION ALL
    SELECT h.grading, h.class, h.oversized_at FROM submissions s JOIN gradings g ON g.submission = s.id JOIN shards h ON h.grading = g.id
    WHERE s.participant = (SELECT id FROM team) AND s.withdrawal IS NOT NULL)
SELECT count(DISTINCT grading) FROM theirs WHERE class <> 'rescore' AND oversized_at > now() - interval '24 hours';

-- name: SentOn
SELECT r.name AS round, CASE WHEN s.trial THEN r.daily_trials ELSE r.daily_quota END IS NOT NULL AS own_quota, s.trial, g.state,
    coalesce(g.failure->>'reason', '') AS failure, (s.withdrawal->'used_quota')::bool AS used_quota, count(*)
FROM submissions s JOIN gradings g ON g.submission = s.id AND g.round = s.round JOIN rounds r ON r.name = s.round
WHERE s.participant = (SELECT id FROM participants WHERE name = @participant) AND (g.current OR s.trial) AND NOT s.imported
    AND s.submitted_at >= @day AND s.submitted_at < @day::timestamptz + interval '24 hours'
GROUP BY 1, 2, 3, 4, 5, 6;

-- name: BeginUpload
WITH lapsed AS (DELETE FROM uploads WHERE expires_at < now() - interval '1 day')
INSERT INTO uploads (round, began_at, expires_at) VALUES (@round, @sent_at, now() + @term::interval) RETURNING id;

-- name: RenewUpload
UPDATE uploads SET expires_at = now() + @term::interval WHERE id = @id;

-- name: EndUpload
DELETE FROM uploads WHERE id = @id;

-- name: Uploads
SELECT round, began_at AS sent_at FROM uploads WHERE expires_at > now();
