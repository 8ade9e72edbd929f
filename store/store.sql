-- name: Lock
SELECT pg_advisory_xact_lock(@key);

-- name: LockForLong
SELECT set_config('idle_in_transaction_session_timeout', '0', true), pg_advisory_xact_lock(@key);

-- name: TryLock
SELECT pg_try_advisory_xact_lock(@key);

-- name: Notify
NOTIFY graderd;

-- name: Listen
LISTEN graderd;

-- name: KeepPlans
-- For statements that touch a few rows by their keys, planning takes longer than running.
SELECT set_config('plan_cache_mode', 'force_generic_plan', true);

-- name: PreferIndexes
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true);

-- name: ResetPlanner
SELECT set_config('enable_seqscan', NULL, true), set_config('enable_sort', NULL, true);

-- name: ProbeWrite
CREATE TEMPORARY TABLE probe ON COMMIT DROP AS SELECT 1;

-- name: Clock
SELECT clock_timestamp();
