-- +goose Up

ALTER TABLE shards ADD memory bigint; -- the bytes that it is expected to need; NULL until a shard of its grading has measured that
ALTER TABLE hosts ADD warning text NOT NULL DEFAULT '';
