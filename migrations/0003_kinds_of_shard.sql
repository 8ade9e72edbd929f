-- +goose Up

-- A host's grading.mlps. Public and sealed shards are released apart, to the hosts that run them.
ALTER TABLE hosts ADD mlps text NOT NULL DEFAULT '';
CREATE INDEX waiting_shards_by_kind ON shards (cores, sealed, turn, followed, id) WHERE state = 'waiting';
