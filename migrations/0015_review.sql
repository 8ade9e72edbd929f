-- +goose Up

-- What package similar has made of a submission's source.
CREATE TABLE fingerprints (
    submission text PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    archive    text NOT NULL, -- from which they were taken
    prints     bytea NOT NULL,
    cut        boolean NOT NULL -- the source is longer than what is read
);
ALTER TABLE fingerprints ALTER prints SET STORAGE EXTERNAL;

-- The submissions whose source is compared. Those that have no prints are yet to be read.
CREATE VIEW compared_sources AS
SELECT s.id AS submission, s.participant, s.submitted_at, s.archive, f.prints
FROM submissions s LEFT JOIN fingerprints f ON f.submission = s.id AND f.archive = s.archive
WHERE NOT s.trial AND s.storage <> 'dropped';

-- A submission has code that the team of an earlier one had first.
CREATE TABLE matches (
    submission text NOT NULL REFERENCES submissions ON DELETE CASCADE,
    other      text NOT NULL REFERENCES submissions ON DELETE CASCADE,
    shared     int NOT NULL,
    size       int NOT NULL,
    other_size int NOT NULL,
    PRIMARY KEY (submission, other)
);
CREATE INDEX ON matches (other);

CREATE TABLE last_comparison (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    digest   text NOT NULL, -- of the sources that the matches follow from
    common   bytea NOT NULL -- the fingerprints of the starters, and of code that many teams share
);

ALTER TABLE gradings ADD lifted_since timestamptz; -- of the disqualification in lifted

-- A rerun repeats its source, to compare their predictions. It is never current, and only admins see it.
ALTER TABLE gradings ADD rerun boolean NOT NULL DEFAULT false, ADD CHECK (NOT (rerun AND current));

CREATE OR REPLACE VIEW candidates AS
SELECT g.id AS grading, s.id AS submission, p.name AS participant, s.file_name, g.round, s.submitted_at, g.amendment,
    coalesce(g.rescore, 0) AS rescore, coalesce(g.basis, 0) AS basis, coalesce(g.source, 0) AS source, g.late AS joined,
    g.current, g.state, coalesce(g.stop, '') AS stop, coalesce(g.failure->>'reason', '') AS failure, g.public_score, g.full_score,
    s.nominated AS chosen, s.withdrawal IS NOT NULL AS withdrawn, s.late, s.participant IN (SELECT participant FROM bans) AS banned,
    (s.disqualification->>'at')::timestamptz AS disqualified_at, s.round = g.round AND NOT s.imported AS sent_here,
    coalesce(s.disqualification->>'since', s.disqualification->>'at')::timestamptz AS disqualified_since, g.tie_scores, granted.until
FROM gradings g JOIN submissions s ON s.id = g.submission JOIN participants p ON p.id = s.participant
LEFT JOIN team_grants granted ON granted.round = g.round AND granted.participant = s.participant
WHERE NOT s.trial AND NOT g.rerun;
