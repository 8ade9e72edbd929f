-- name: SetHost
-- Other hosts are woken only if this one is new, or its trouble has changed.
WITH before AS (SELECT trouble, seen_at + lease > now() AS alive FROM hosts WHERE name = @name),
saved AS (
    INSERT INTO hosts (name, version, serving, cores, trouble, mlps, warning, cpu, memory, speed, lease, seen_at)
    VALUES (@name, @version, @serving, @cores, @trouble, @mlps, @warning, @cpu, @memory, @speed, @term, now())
    ON CONFLICT (name) DO UPDATE SET version = @version, serving = @serving, cores = @cores, trouble = @trouble,
        mlps = @mlps, warning = @warning, cpu = @cpu, memory = @memory, speed = @speed, lease = @term, seen_at = now())
SELECT pg_notify('graderd', '') WHERE NOT EXISTS (SELECT FROM before WHERE alive AND trouble = @trouble);

-- name: Hosts
SELECT name, version, serving, cores, trouble, mlps, warning, cpu, memory, speed, seen_at, seen_at + lease > now() AS alive,
    (SELECT count(*) FROM shards WHERE state = 'running' AND host = h.name) AS running
FROM hosts h WHERE seen_at > now() - interval '7 days' ORDER BY name;

-- name: WorkingHosts
SELECT name, cores, mlps, speed FROM hosts WHERE trouble = '' AND seen_at + lease > now();

-- name: LivingHosts
-- This runs before a migration, so it must work on every schema.
SELECT name FROM hosts WHERE seen_at + lease > now() ORDER BY name;
