-- +goose Up

SELECT pg_advisory_xact_lock(444300616705); -- the changeLock of package store

-- What estimators returned, as little-endian float32 values. Those of sealed MLPs are as secret as truth.
CREATE TABLE predictions (
    sha256    bytea PRIMARY KEY,
    data      bytea NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT clock_timestamp() -- when a run last returned it
);
ALTER TABLE predictions ALTER data SET STORAGE EXTERNAL;
ALTER TABLE results ADD prediction bytea; -- its SHA-256, which stays when an admin drops the values

-- An amendment is a re-score that also changes its round. The rows of rounds and mlps stay as they were created.
ALTER TABLE rescores
    ADD changes        jsonb, -- of an amendment: the keys of a contest.Round that it replaces
    ADD from_amendment bigint REFERENCES rescores, -- what was in force in the two rounds at its start
    ADD to_amendment   bigint REFERENCES rescores, -- for an amendment, itself
    ADD reuse          boolean NOT NULL DEFAULT false,
    ADD why            text NOT NULL DEFAULT '',
    ADD form           text NOT NULL DEFAULT '', -- tells a form that is sent twice from two forms
    ADD applied_at     timestamptz,
    ADD reverted_at    timestamptz;
UPDATE rescores x SET why = a.why FROM audit a WHERE a.action = 'rescore start' AND starts_with(a.subject, x.id || ':');
CREATE UNIQUE INDEX one_open_amendment ON rescores (to_round) WHERE changes IS NOT NULL AND state = 'open';
ALTER TABLE rounds ADD amendment bigint REFERENCES rescores;

-- Better truth for MLPs of a round.
CREATE TABLE truths (
    bake         text NOT NULL, -- a hash of all its rows
    position     int NOT NULL,
    truth        bytea NOT NULL,
    final_truth  bytea NOT NULL,
    avg_variance float8 NOT NULL,
    sampling     jsonb,
    PRIMARY KEY (bake, position)
);
CREATE TRIGGER frozen BEFORE UPDATE OR DELETE ON truths EXECUTE FUNCTION refuse_change();

ALTER TABLE gradings
    ADD amendment bigint REFERENCES rescores, -- under which it is graded
    ADD unplanned boolean NOT NULL DEFAULT false, -- it has no shards until the runs of its source have been judged again
    ADD late      boolean NOT NULL DEFAULT false, -- it joined an amendment, which does not wait for it
    ADD reused    int NOT NULL DEFAULT 0; -- MLPs
CREATE INDEX unplanned_gradings ON gradings (id) WHERE unplanned AND ended_at IS NULL;
ALTER TABLE shards ADD reused boolean NOT NULL DEFAULT false;

-- Submissions of a round that was graded elsewhere.
ALTER TABLE submissions ADD imported boolean NOT NULL DEFAULT false, ADD official_score float8;

-- The last migration that a host knows. One that knows no amendments would grade with the wrong truth.
ALTER TABLE hosts ADD schema int NOT NULL DEFAULT 3;

-- Versions of flopscope that an admin has added.
CREATE TABLE runtimes (
    version text PRIMARY KEY,
    detail  jsonb NOT NULL, -- a contest.Runtime
    archive bytea NOT NULL
);
ALTER TABLE runtimes ALTER archive SET STORAGE EXTERNAL;
