-- name: SetHost
-- Other hosts are woken only if this one is new, or its trouble has changed.
WITH before AS (SELECT trouble, seen_at + lease > now() AS alive FROM hosts WHERE name = @name),
saved AS (
    INSERT INTO hosts (name, version, serving, cores, trouble, mlps, warning, cpu, memory, speed, bucket, lease, seen_at)
    VALUES (@name, @version, @serving, @cores, @trouble, @mlps, @warning, @cpu, @memory, @speed, @bucket, @term, now())
    ON CONFLICT (name) DO UPDATE SET version = @version, serving = @serving, cores = @cores, trouble = @trouble,
        mlps = @mlps, warning = @warning, cpu = @cpu, memory = @memory, speed = @speed, bucket = @bucket, lease = @term, seen_at = now())
SELECT pg_notify('graderd', '') WHERE NOT EXISTS (SELECT FROM before WHERE alive AND trouble = @trouble);

-- name: Hosts
SELECT name, version, serving, cores, trouble, mlps, warning, cpu, memory, speed, bucket, seen_at, seen_at + lease > now() AS alive,
    name IN (SELECT host FROM drains) AS draining,
    (SELECT count(*) FROM shards WHERE state = 'running' AND host = h.name) AS running
FROM hosts h WHERE seen_at > now() - interval '7 days' ORDER BY name;

-- name: WorkingHosts
SELECT name, cores, mlps, speed FROM hosts WHERE trouble = '' AND seen_at + lease > now() AND name NOT IN (SELECT host FROM drains);

-- name: LivingHosts
-- This runs before a migration, so it must work on every schema.
SELECT name FROM hosts WHERE seen_at + lease > now() ORDER BY name;

-- name: Draining
SELECT EXISTS (SELECT FROM drains WHERE host = @host);

-- name: SetDrain
INSERT INTO drains VALUES (@host, @until_restart) ON CONFLICT (host) DO UPDATE SET until_restart = drains.until_restart AND @until_restart;

-- name: EndDrain
DELETE FROM drains WHERE host = @host AND (until_restart OR NOT @restarted);
