-- +goose Up

-- Rounds with the same number of cores share a queue; store/release.go explains its turns.
CREATE TABLE lanes (
    cores         int PRIMARY KEY CHECK (cores > 0),
    turn          bigint NOT NULL DEFAULT 0,
    live_in_a_row int NOT NULL DEFAULT 0
);

CREATE TABLE rounds (
    name       text PRIMARY KEY,
    rules      jsonb NOT NULL,
    cores      int NOT NULL REFERENCES lanes,
    dataset    text NOT NULL,
    public     jsonb NOT NULL,
    sealed     jsonb NOT NULL,
    suite      text NOT NULL, -- a hash of its MLPs
    unsealed   boolean NOT NULL DEFAULT false,
    closes_at  timestamptz, -- it takes no submission that is sent later
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE mlps (
    round        text NOT NULL REFERENCES rounds,
    position     int NOT NULL,
    sealed       boolean NOT NULL,
    name         text NOT NULL,
    seed         bigint NOT NULL,
    weights      text NOT NULL, -- the SHA-256 of a file in NATS
    truth        bytea NOT NULL,
    final_truth  bytea NOT NULL,
    avg_variance float8 NOT NULL,
    sampling     jsonb,
    PRIMARY KEY (round, position)
);
CREATE INDEX ON mlps (weights);

-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'a round''s rules, suite and cores never change; create another round and re-score';
END $$;
-- +goose StatementEnd
CREATE TRIGGER frozen BEFORE UPDATE OF rules, cores, public, sealed, suite ON rounds EXECUTE FUNCTION refuse_change();
CREATE TRIGGER frozen BEFORE UPDATE OR DELETE ON mlps EXECUTE FUNCTION refuse_change();

-- Archives are cut up so that no host needs a whole one in memory.
CREATE TABLE archive_chunks (
    archive  text NOT NULL, -- its SHA-256
    position int NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (archive, position)
);
ALTER TABLE archive_chunks ALTER data SET STORAGE EXTERNAL;

CREATE TABLE submissions (
    id           text PRIMARY KEY,
    participant  text NOT NULL,
    round        text NOT NULL REFERENCES rounds,
    archive      text NOT NULL,
    aicrowd_id   text NOT NULL,
    link_key     text NOT NULL,
    submitted_at timestamptz NOT NULL
);
CREATE INDEX ON submissions (participant, submitted_at);
CREATE INDEX ON submissions (aicrowd_id);

CREATE TABLE rescores (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    from_round text NOT NULL REFERENCES rounds,
    to_round   text NOT NULL REFERENCES rounds,
    selection  jsonb NOT NULL,
    state      text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'applied', 'cancelled', 'reverted')),
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE gradings (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    submission    text NOT NULL REFERENCES submissions,
    round         text NOT NULL REFERENCES rounds,
    rules         jsonb NOT NULL,
    current       boolean NOT NULL,
    state         text NOT NULL DEFAULT 'queued'
                  CHECK (state IN ('queued', 'running', 'parked', 'graded', 'failed', 'cancelled')),
    rescore       bigint REFERENCES rescores,
    source        bigint REFERENCES gradings, -- what a re-score compares it with
    replaced      bigint REFERENCES gradings, -- what reverting the re-score restores
    failure       jsonb,
    failed_sealed boolean NOT NULL DEFAULT false,
    public        jsonb NOT NULL DEFAULT '{}', -- tallies, once graded
    sealed        jsonb NOT NULL DEFAULT '{}',
    public_score  float8,
    full_score    float8,
    flagged       boolean NOT NULL DEFAULT false,
    created_at    timestamptz NOT NULL DEFAULT now(),
    ended_at      timestamptz,
    CHECK ((state = 'failed') = (failure IS NOT NULL)),
    CHECK ((state = 'graded') = (full_score IS NOT NULL)),
    CHECK ((state IN ('graded', 'failed', 'cancelled')) = (ended_at IS NOT NULL))
);
CREATE UNIQUE INDEX one_current_grading ON gradings (submission, round) WHERE current;
CREATE INDEX ON gradings (submission);
CREATE INDEX ON gradings (rescore) WHERE rescore IS NOT NULL;
CREATE INDEX ON gradings (replaced) WHERE replaced IS NOT NULL;
CREATE INDEX unfinished_gradings ON gradings (id) WHERE ended_at IS NULL;
CREATE INDEX flagged_gradings ON gradings (id) WHERE flagged;

CREATE TABLE shards (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    grading     bigint NOT NULL REFERENCES gradings,
    first       int NOT NULL,
    count       int NOT NULL,
    sealed      boolean NOT NULL,
    cores       int NOT NULL,
    participant text NOT NULL,
    turn        bigint, -- NULL in a re-score
    followed    boolean NOT NULL DEFAULT false, -- by a later submission of the participant's
    state       text NOT NULL DEFAULT 'waiting'
                CHECK (state IN ('waiting', 'released', 'running', 'parked', 'done', 'cancelled')),
    attempt     int NOT NULL DEFAULT 0, -- fences out every earlier attempt
    faults      int NOT NULL DEFAULT 0,
    cause       text NOT NULL DEFAULT '', -- of the last fault
    not_before  timestamptz NOT NULL DEFAULT now(),
    host        text NOT NULL DEFAULT '',
    lease       interval,
    renewed_at  timestamptz,
    progress    int NOT NULL DEFAULT 0,
    UNIQUE (grading, first)
);
CREATE INDEX waiting_shards ON shards (cores, turn, followed, id) WHERE state = 'waiting';
CREATE INDEX taken_turns ON shards (participant, cores, turn) WHERE turn IS NOT NULL AND state <> 'cancelled';
CREATE INDEX active_shards ON shards (state) WHERE state IN ('released', 'running', 'parked');

CREATE TABLE attempts (
    shard      bigint NOT NULL REFERENCES shards,
    number     int NOT NULL,
    host       text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz,
    ending     text CHECK (ending IN ('done', 'fault', 'handed_back', 'cancelled')),
    cause      text NOT NULL DEFAULT '',
    detail     jsonb, -- setups, calibration, image, and the runs that were discarded
    PRIMARY KEY (shard, number)
);

CREATE TABLE results (
    grading   bigint NOT NULL REFERENCES gradings,
    position  int NOT NULL,
    sealed    boolean NOT NULL,
    reason    text NOT NULL,
    flops     bigint NOT NULL,
    final_mse float8 NOT NULL,
    score     float8 NOT NULL CHECK (score >= 0 AND score < 'Infinity'),
    detail    jsonb NOT NULL,
    PRIMARY KEY (grading, position)
);

-- Each participant's best current grading, so that the leaderboard costs the same at any size.
CREATE TABLE standings (
    round        text NOT NULL REFERENCES rounds,
    participant  text NOT NULL,
    grading      bigint NOT NULL REFERENCES gradings,
    score        float8 NOT NULL,
    submitted_at timestamptz NOT NULL,
    PRIMARY KEY (round, participant)
);
CREATE INDEX ON standings (round, score, submitted_at);

-- One row, which tells when NATS has lost the published events.
CREATE TABLE event_stream (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    name     text COLLATE "C" NOT NULL DEFAULT ''
);
INSERT INTO event_stream DEFAULT VALUES;

-- An id is never below the clock's microseconds, so ids go on growing after a backup is restored.
CREATE SEQUENCE event_ids;
CREATE TABLE events (
    id            bigint PRIMARY KEY
                  DEFAULT setval('event_ids', greatest(nextval('event_ids'), (1e6 * extract(epoch FROM now()))::bigint)),
    submission    text NOT NULL, -- a rejected one is in no other table
    type          text NOT NULL CHECK (type IN ('accepted', 'rejected', 'progress', 'graded', 'failed')),
    grading       jsonb,
    rejection     jsonb,
    created_at    timestamptz NOT NULL DEFAULT now(),
    published     boolean NOT NULL DEFAULT false,
    aicrowd_id    text NOT NULL,
    aicrowd_due   timestamptz, -- NULL when there is nothing to send; infinity when parked
    aicrowd_tries int NOT NULL DEFAULT 0,
    aicrowd_cause text NOT NULL DEFAULT '',
    CHECK ((type = 'rejected') = (rejection IS NOT NULL) AND (type = 'rejected') = (grading IS NULL))
);
CREATE INDEX ON events (submission, id);
CREATE INDEX unpublished_events ON events (id) WHERE NOT published;
CREATE INDEX unreported_events ON events (aicrowd_id, id) WHERE aicrowd_due IS NOT NULL;
CREATE INDEX due_events ON events (aicrowd_due, id) WHERE aicrowd_due IS NOT NULL;

CREATE TABLE hosts (
    name    text PRIMARY KEY,
    version text NOT NULL,
    serving boolean NOT NULL,
    cores   int NOT NULL,  -- 0 if it does not grade
    trouble text NOT NULL, -- why it takes no work
    lease   interval NOT NULL,
    seen_at timestamptz NOT NULL
);

-- Runtime images that hosts have put in NATS for each other.
CREATE TABLE images (
    recipe text PRIMARY KEY,
    sha256 text NOT NULL
);

CREATE TABLE tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sha256     bytea NOT NULL UNIQUE,
    role       text NOT NULL CHECK (role IN ('participant', 'pipeline', 'admin')),
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked    boolean NOT NULL DEFAULT false
);

CREATE TABLE audit (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    who     text NOT NULL,
    action  text NOT NULL,
    subject text NOT NULL,
    why     text NOT NULL
);
