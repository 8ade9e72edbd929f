-- +goose Up

ALTER TABLE rounds
    ADD opens_at             timestamptz,
    ADD nominations_close_at timestamptz, -- NULL is with the round
    ADD fills_places         boolean NOT NULL DEFAULT false, -- a nomination that is not made, or is lost, goes to the next best entry
    ADD ties                 jsonb NOT NULL DEFAULT '[]'; -- lists of submissions that share a rank by decision
UPDATE rounds SET fills_places = true WHERE closes_at <= now() OR unsealed;

ALTER TABLE round_versions ADD extensions jsonb; -- a list of contest.Extension
ALTER TABLE gradings ADD tie_scores jsonb; -- by the first position of each extension for some entries alone

-- When the participant's nominations closed. It is NULL if their places are filled.
ALTER TABLE finalists ADD fixed_at timestamptz;

ALTER TABLE participants ADD prize boolean NOT NULL DEFAULT true; -- they are eligible for one

-- The names that a participant had before a rename or a merge.
CREATE TABLE aliases (
    name        text PRIMARY KEY,
    participant bigint NOT NULL REFERENCES participants ON DELETE CASCADE
);
CREATE INDEX ON aliases (participant);

-- What one participant may do in a round beyond the others.
CREATE TABLE team_grants (
    round       text NOT NULL REFERENCES rounds,
    participant bigint NOT NULL REFERENCES participants ON DELETE CASCADE,
    submissions int NOT NULL CHECK (submissions >= 0), -- that are left
    until       timestamptz,
    PRIMARY KEY (round, participant)
);

CREATE OR REPLACE VIEW round_details AS
SELECT r.name, v.amendment, v.amendment = r.amendment AS in_force,
    (to_jsonb(r) - 'created_settings') || to_jsonb(v) || jsonb_build_object('last_grant', (SELECT max(until) FROM team_grants WHERE round = r.name))
    || CASE WHEN v.rules ? 'reference_speed' THEN '{}'
        ELSE jsonb_build_object('rules', coalesce(r.standard, '{}') || v.rules, 'awaits_standard', r.standard IS NULL) END AS detail
FROM rounds r JOIN round_versions v ON v.round = r.name;

CREATE OR REPLACE VIEW candidates AS
SELECT g.id AS grading, s.id AS submission, p.name AS participant, s.file_name, g.round, s.submitted_at, g.amendment,
    coalesce(g.rescore, 0) AS rescore, coalesce(g.basis, 0) AS basis, coalesce(g.source, 0) AS source, g.late AS joined,
    g.current, g.state, coalesce(g.stop, '') AS stop, coalesce(g.failure->>'reason', '') AS failure, g.public_score, g.full_score,
    s.nominated AS chosen, s.withdrawal IS NOT NULL AS withdrawn, s.late, s.participant IN (SELECT participant FROM bans) AS banned,
    (s.disqualification->>'at')::timestamptz AS disqualified_at, s.round = g.round AND NOT s.imported AS sent_here,
    coalesce(s.disqualification->>'since', s.disqualification->>'at')::timestamptz AS disqualified_since, g.tie_scores, granted.until
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN participants p ON p.id = s.participant
LEFT JOIN team_grants granted ON granted.round = g.round AND granted.participant = s.participant
WHERE NOT s.trial;

CREATE OR REPLACE VIEW cases AS
SELECT s.id AS submission, p.name AS participant, g.round, g.id AS grading, s.submitted_at, best.rank, s.clearance, s.disqualification,
    CASE WHEN g.state <> 'graded' THEN NULL WHEN r.unsealed OR r.final THEN g.full_score ELSE g.public_score END AS score
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN participants p ON p.id = s.participant JOIN rounds r ON r.name = g.round
LEFT JOIN (SELECT grading, rank() OVER (PARTITION BY round ORDER BY score) AS rank FROM standings) best ON best.grading = g.id
WHERE g.current OR s.trial OR g.rescore IN (SELECT id FROM rescores WHERE state = 'open' AND NOT reuse);
