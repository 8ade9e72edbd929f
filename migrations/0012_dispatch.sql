-- +goose Up

DROP INDEX waiting_shards, waiting_shards_by_kind, taken_turns, active_shards;

ALTER TABLE shards
    DROP CONSTRAINT shards_state_check,
    ADD class   text NOT NULL DEFAULT 'live' CHECK (class IN ('live', 'trial', 'rescore')),
    ADD blocked boolean NOT NULL DEFAULT false; -- it is sealed, and a public shard of its grading has yet to start

UPDATE shards SET class = 'rescore', turn = 0 WHERE turn IS NULL;
UPDATE shards SET class = 'trial', turn = turn + 1000000 WHERE turn < 0;
UPDATE shards SET state = 'waiting' WHERE state = 'offered';
UPDATE shards SET blocked = true WHERE sealed AND grading IN (SELECT grading FROM shards WHERE NOT sealed AND attempt = 0);

ALTER TABLE shards
    ALTER class DROP DEFAULT, ALTER turn SET NOT NULL,
    ADD CHECK (state IN ('waiting', 'running', 'parked', 'done', 'cancelled'));

CREATE INDEX queued_shards ON shards (cores, sealed, class, turn, followed, id) WHERE state = 'waiting' AND NOT blocked;
CREATE INDEX taken_turns ON shards (participant, class, cores, turn) WHERE class <> 'rescore' AND state <> 'cancelled';
CREATE INDEX active_shards ON shards (state) WHERE state IN ('running', 'parked');

-- Those that a host could start now.
CREATE VIEW ready_shards AS
SELECT id, grading, cores, sealed, class, turn, followed, attempt, faults, memory, killed_after
FROM shards WHERE state = 'waiting' AND NOT blocked AND not_before <= now();
