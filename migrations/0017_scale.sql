-- +goose Up

-- Two transactions may now add events at once, so the sequence follows the clock only when it is far behind, as after a restore.
ALTER TABLE events ALTER id SET DEFAULT CASE WHEN nextval('event_ids') < 1e6 * (extract(epoch FROM now()) - 1)
    THEN setval('event_ids', (1e6 * extract(epoch FROM now()))::bigint) ELSE nextval('event_ids') END;

-- The predictions of erased submissions wait here, and are deleted if no result has them.
CREATE TABLE loose_predictions (sha256 bytea NOT NULL);
CREATE INDEX ON results (prediction) WHERE prediction IS NOT NULL;
