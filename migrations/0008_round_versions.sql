-- +goose Up

-- A round's rules and suite, as it was created (amendment 0) and as each amendment leaves it.
CREATE TABLE round_versions (
    round     text NOT NULL REFERENCES rounds,
    amendment bigint NOT NULL, -- the number of its re-score
    rules     jsonb NOT NULL,
    dataset   text NOT NULL,
    public    jsonb NOT NULL,
    sealed    jsonb NOT NULL,
    PRIMARY KEY (round, amendment)
);
CREATE TRIGGER frozen BEFORE UPDATE OR DELETE ON round_versions EXECUTE FUNCTION refuse_change();

INSERT INTO round_versions
SELECT name, 0, rules, dataset, public, sealed FROM rounds
UNION ALL
SELECT to_round, id, changes->'rules', changes->>'dataset', changes->'public', changes->'sealed' FROM rescores WHERE changes IS NOT NULL;

DROP TRIGGER frozen ON rounds;
CREATE TRIGGER frozen BEFORE UPDATE OF cores, suite ON rounds EXECUTE FUNCTION refuse_change();
ALTER TABLE rounds
    DROP rules, DROP dataset, DROP public, DROP sealed, DROP CONSTRAINT rounds_amendment_fkey,
    ALTER amendment TYPE bigint USING coalesce(amendment, 0), ALTER amendment SET NOT NULL, ALTER amendment SET DEFAULT 0,
    ADD daily_trials     int CHECK (daily_trials >= 0), -- NULL leaves it to the hosts' setting
    ADD public_truth     boolean NOT NULL DEFAULT false, -- an admin accepts that anyone can download its truth
    ADD created_settings jsonb;
ALTER TABLE rounds ADD FOREIGN KEY (name, amendment) REFERENCES round_versions DEFERRABLE INITIALLY DEFERRED;

ALTER TABLE rescores
    DROP changes, DROP CONSTRAINT rescores_from_amendment_fkey, DROP CONSTRAINT rescores_to_amendment_fkey,
    ALTER from_amendment TYPE bigint USING coalesce(from_amendment, 0), ALTER from_amendment SET NOT NULL,
    ALTER to_amendment TYPE bigint USING coalesce(to_amendment, 0), ALTER to_amendment SET NOT NULL;
ALTER TABLE rescores
    ADD FOREIGN KEY (from_round, from_amendment) REFERENCES round_versions,
    ADD FOREIGN KEY (to_round, to_amendment) REFERENCES round_versions;
CREATE UNIQUE INDEX one_open_amendment ON rescores (to_round) WHERE to_amendment = id AND state = 'open';

ALTER TABLE gradings
    DROP rules, DROP CONSTRAINT gradings_amendment_fkey,
    ALTER amendment TYPE bigint USING coalesce(amendment, 0), ALTER amendment SET NOT NULL;
ALTER TABLE gradings ADD FOREIGN KEY (round, amendment) REFERENCES round_versions;

-- A schema is now migrated only when no earlier host runs.
ALTER TABLE hosts DROP schema;

ALTER TABLE shards DROP CONSTRAINT shards_state_check;
DROP INDEX active_shards;
UPDATE shards SET state = 'offered' WHERE state = 'released';
ALTER TABLE shards ADD CHECK (state IN ('waiting', 'offered', 'running', 'parked', 'done', 'cancelled'));
CREATE INDEX active_shards ON shards (state) WHERE state IN ('offered', 'running', 'parked');
