-- +goose Up

ALTER TABLE shards ADD memory bigint; -- the bytes that it is expected to need; NULL until a shard of its grading has measured that
ALTER TABLE shards ADD killed_after int; -- the MLPs that it had done when the host's memory ran out
ALTER TABLE hosts ADD warning text NOT NULL DEFAULT '';
