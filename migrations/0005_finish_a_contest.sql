-- +goose Up

SELECT pg_advisory_xact_lock(444300616705); -- the changeLock of package store

ALTER TABLE rounds
    ADD nominations int NOT NULL DEFAULT 0 CHECK (nominations >= 0), -- for each participant
    ADD daily_quota int CHECK (daily_quota >= 0), -- NULL leaves it to the hosts' setting
    ADD hidden      boolean NOT NULL DEFAULT false,
    ADD final       boolean NOT NULL DEFAULT false;

ALTER TABLE submissions
    ADD nominated boolean NOT NULL DEFAULT false, -- by choice, in the round that it was sent to
    ADD clearance jsonb; -- a contest.Clearance
CREATE INDEX ON submissions (archive);

ALTER TABLE gradings
    ADD suspect    boolean NOT NULL DEFAULT false, -- a flag is about the entry, not about the host
    ADD flagged_at timestamptz; -- when its last flag was raised, which a clearance must follow
UPDATE gradings g SET flagged_at = created_at, suspect = EXISTS (SELECT FROM results WHERE grading = g.id AND detail ? 'flag'
    AND detail->>'flag' NOT LIKE '%stolen CPU time%' AND detail->'flag' IS DISTINCT FROM detail #> '{measurement,doubt}') WHERE flagged;
CREATE INDEX ON gradings (source) WHERE source IS NOT NULL;

CREATE TABLE bans (
    participant text PRIMARY KEY,
    why         text NOT NULL,
    at          timestamptz NOT NULL DEFAULT now()
);

-- What NATS and the hosts' caches may still have of an erased participant.
CREATE TABLE erasures (
    submission text NOT NULL,
    archive    text NOT NULL,
    at         timestamptz NOT NULL DEFAULT now()
);
