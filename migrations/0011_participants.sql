-- +goose Up

-- A participant's name stands here alone. All else refers to the id.
CREATE TABLE participants (
    id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE
);
INSERT INTO participants (name)
SELECT participant FROM submissions
UNION SELECT name FROM tokens WHERE role = 'participant'
UNION SELECT participant FROM bans
ORDER BY 1;

CREATE FUNCTION participant_named(text) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT id FROM participants WHERE name = $1';

ALTER TABLE submissions ALTER participant TYPE bigint USING participant_named(participant), ADD FOREIGN KEY (participant) REFERENCES participants;
ALTER TABLE standings   ALTER participant TYPE bigint USING participant_named(participant), ADD FOREIGN KEY (participant) REFERENCES participants;
ALTER TABLE bans        ALTER participant TYPE bigint USING participant_named(participant), ADD FOREIGN KEY (participant) REFERENCES participants;
ALTER TABLE shards      ALTER participant TYPE bigint USING participant_named(participant); -- a copy of its submission's

DROP FUNCTION participant_named;

ALTER TABLE tokens ADD participant bigint REFERENCES participants, ALTER name DROP NOT NULL;
UPDATE tokens t SET participant = p.id, name = NULL FROM participants p WHERE t.role = 'participant' AND p.name = t.name;
ALTER TABLE tokens ADD CHECK ((role = 'participant') = (participant IS NOT NULL) AND (role = 'participant') = (name IS NULL));

CREATE INDEX ON submissions (submitted_at);

ALTER TABLE audit ADD detail text NOT NULL DEFAULT ''; -- what the act changed

-- The views hold what several queries share. A column named detail is the JSON of a type of package contest.

CREATE VIEW named_tokens AS
SELECT t.id, t.sha256, t.role, coalesce(p.name, t.name) AS name, t.created_at, t.revoked
FROM tokens t LEFT JOIN participants p ON p.id = t.participant;

CREATE VIEW round_details AS
SELECT r.name, v.amendment, v.amendment = r.amendment AS in_force, (to_jsonb(r) - 'created_settings') || to_jsonb(v) AS detail
FROM rounds r JOIN round_versions v ON v.round = r.name;

CREATE VIEW submission_details AS
SELECT s.id, to_jsonb(s) || jsonb_build_object('participant', (SELECT name FROM participants WHERE id = s.participant)) AS detail
FROM submissions s;

CREATE VIEW grading_details AS
SELECT g.id, jsonb_build_object(
    'id', g.id,
    'submission', (SELECT detail FROM submission_details WHERE id = g.submission),
    'round', (SELECT detail FROM round_details WHERE name = g.round AND amendment = g.amendment),
    'rescore', g.rescore, 'current', g.current, 'state', g.state, 'created_at', g.created_at, 'ended_at', g.ended_at,
    'failure', g.failure, 'failed_sealed', g.failed_sealed,
    'public', CASE WHEN g.ended_at IS NOT NULL THEN g.public
        ELSE (SELECT jsonb_build_object('done', coalesce(sum(progress), 0)) FROM shards WHERE grading = g.id AND NOT sealed) END,
    'sealed', CASE WHEN g.ended_at IS NOT NULL THEN g.sealed
        ELSE (SELECT jsonb_build_object('done', coalesce(sum(progress), 0)) FROM shards WHERE grading = g.id AND sealed) END) AS detail
FROM gradings g;

-- The columns of a store.Candidate.
CREATE VIEW candidates AS
SELECT g.id AS grading, s.id AS submission, p.name AS participant, s.file_name, g.round, s.submitted_at, g.amendment,
    coalesce(g.rescore, 0) AS rescore, coalesce(g.basis, 0) AS basis, coalesce(g.source, 0) AS source, g.late AS joined,
    g.current, g.state, coalesce(g.stop, '') AS stop, coalesce(g.failure->>'reason', '') AS failure, g.public_score, g.full_score,
    s.nominated AS chosen, s.withdrawal IS NOT NULL AS withdrawn, s.late, s.participant IN (SELECT participant FROM bans) AS banned,
    (s.disqualification->>'at')::timestamptz AS disqualified_at, s.round = g.round AND NOT s.imported AS sent_here
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN participants p ON p.id = s.participant
WHERE NOT s.trial;

-- The columns of a contest.Rescore, but for its counts.
CREATE VIEW rescore_facts AS
SELECT x.id, x.from_round AS "from", x.to_round AS "to", x.selection, x.state, x.created_at, x.why, x.reuse, x.form,
    x.from_amendment, x.to_amendment, x.to_amendment = x.id AS amendment,
    x.state = 'open' AND x.to_amendment NOT IN (x.id, (SELECT amendment FROM rounds WHERE name = x.to_round)) AS outdated
FROM rescores x;

CREATE VIEW counted_rescores AS
SELECT x.*, counts.* FROM rescore_facts x CROSS JOIN LATERAL (
    SELECT count(*) AS total, count(g.ended_at) AS ended,
        count(*) FILTER (WHERE g.state = 'cancelled') AS cancelled,
        count(*) FILTER (WHERE g.late AND g.ended_at IS NULL) AS late,
        count(*) FILTER (WHERE NOT g.late AND (g.state = 'parked'
            OR g.unplanned AND g.ended_at IS NULL AND g.source IN (SELECT id FROM gradings WHERE ended_at IS NULL AND state = 'parked'))) AS parked
    FROM gradings g WHERE g.rescore = x.id) counts;

-- A finding names a grading's flags, for a clearance. Judging the same runs again keeps the name.
CREATE VIEW findings AS
SELECT g.id AS grading, g.submission, g.suspect, finding,
    s.disqualification IS NOT NULL OR coalesce(s.clearance->'covers' ? finding, false) AS decided,
    (SELECT position FROM results WHERE grading = g.id AND detail ? 'flag' ORDER BY position LIMIT 1) AS flagged_position,
    coalesce((SELECT detail->>'flag' FROM results WHERE grading = g.id AND detail ? 'flag' ORDER BY position LIMIT 1), '') AS mlp_flag,
    coalesce(g.failure->>'flag', '') AS failure_flag
FROM gradings g JOIN submissions s ON s.id = g.submission,
    concat(CASE WHEN g.suspect THEN 'suspects:' ELSE 'noise:' END, (extract(epoch FROM g.flagged_at) * 1e6)::bigint) AS finding
WHERE g.flagged;

-- The columns of a contest.Case, for the gradings that count and those that will if their re-score is applied.
CREATE VIEW cases AS
SELECT s.id AS submission, p.name AS participant, g.round, g.id AS grading, s.submitted_at, best.rank, s.clearance, s.disqualification,
    CASE WHEN g.state <> 'graded' THEN NULL WHEN r.unsealed OR r.final THEN g.full_score ELSE g.public_score END AS score
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN participants p ON p.id = s.participant JOIN rounds r ON r.name = g.round
LEFT JOIN (
    SELECT x.grading, row_number() OVER (PARTITION BY x.round ORDER BY x.score, x.submitted_at, p.name COLLATE "C") AS rank
    FROM standings x JOIN participants p ON p.id = x.participant) best ON best.grading = g.id
WHERE g.current OR s.trial OR g.rescore IN (SELECT id FROM rescores WHERE state = 'open' AND NOT reuse);

-- The MLPs of a contest.Round. An amendment hides some rows of mlps, and puts other truth over others.
-- +goose StatementBegin
CREATE FUNCTION suite(jsonb) RETURNS SETOF mlps LANGUAGE sql STABLE AS $$
    SELECT m.round, m.position, m.sealed, m.name, m.seed, m.weights,
        coalesce(t.truth, m.truth), coalesce(t.final_truth, m.final_truth), coalesce(t.avg_variance, m.avg_variance),
        CASE WHEN t.bake IS NULL THEN m.sampling ELSE t.sampling END
    FROM mlps m LEFT JOIN truths t ON t.position = m.position AND t.bake = $1 -> CASE WHEN m.sealed THEN 'sealed' ELSE 'public' END ->> 'bake'
    WHERE m.round = $1 ->> 'name' AND NOT jsonb_path_query_array($1, '$.*.dropped[*]') @> to_jsonb(m.position)
$$;
-- +goose StatementEnd

-- Replaces a pattern in the text at a path of a JSON value, if it has one there.
CREATE FUNCTION replace_at(document jsonb, path text[], pattern text, replacement text) RETURNS jsonb LANGUAGE sql IMMUTABLE
AS $$ SELECT coalesce(jsonb_set(document, path, to_jsonb(regexp_replace(document #>> path, pattern, replacement, 'g'))), document) $$;
