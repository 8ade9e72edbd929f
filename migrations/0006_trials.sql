-- +goose Up

SELECT pg_advisory_xact_lock(444300616705); -- the changeLock of package store

ALTER TABLE submissions
    ADD trial      boolean NOT NULL DEFAULT false, -- its one grading is never current, and its shards' turns are negative
    ADD file_name  text NOT NULL DEFAULT '',
    ADD withdrawal jsonb; -- a contest.Withdrawal
CREATE INDEX withdrawn_submissions ON submissions (participant) WHERE withdrawal IS NOT NULL;

ALTER TABLE lanes ADD trial_credit int NOT NULL DEFAULT 1000; -- package schedule explains it
