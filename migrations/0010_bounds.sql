-- +goose Up

-- HTTP uploads that are under way. A host renews a row while it reads the archive.
CREATE TABLE uploads (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    round      text NOT NULL,
    began_at   timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);

-- The keys with which `whest submit` uploads. Like a token, a key is stored only as a hash.
CREATE TABLE grants (
    sha256     bytea PRIMARY KEY,
    token      bigint NOT NULL REFERENCES tokens ON DELETE CASCADE,
    round      text NOT NULL,
    submission bigint NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON grants (expires_at);

ALTER TABLE submissions
    ADD description text NOT NULL DEFAULT '',
    -- A spare archive is one that used no quota. Only a participant's latest are kept.
    ADD storage     text NOT NULL DEFAULT 'kept' CHECK (storage IN ('kept', 'spare', 'dropped'));
CREATE INDEX spare_archives ON submissions (participant, submitted_at) WHERE storage = 'spare';
CREATE INDEX trials ON submissions (participant, submitted_at) WHERE trial;

-- What an erased participant had sent is refused when it arrives. A row goes when NATS can have no more of that.
CREATE TABLE erased_names (
    sha256 bytea PRIMARY KEY,
    at     timestamptz NOT NULL
);
ALTER TABLE erasures ADD submitted_at timestamptz NOT NULL DEFAULT now();

-- NATS must forget what it has of the event's submission before the event goes out again.
ALTER TABLE events ADD retracts boolean NOT NULL DEFAULT false;

CREATE INDEX nominations_in_the_audit ON audit (subject) WHERE action IN ('nominate', 'nominate remove');

-- JSON has no way to write these years.
UPDATE submissions SET submitted_at = '0001-01-01Z' WHERE submitted_at < '0001-01-01Z';
UPDATE rounds SET closes_at = least(greatest(closes_at, '0001-01-01Z'), '9999-12-31Z') WHERE closes_at NOT BETWEEN '0001-01-01Z' AND '9999-12-31Z';
