package store

import (
	"context"
	"time"

	"graderd/internal/contest"
	"graderd/internal/schedule"
)

// hostAlive holds for a row h of hosts that has been seen within its lease.
const hostAlive = `h.seen_at + h.lease > now()`

func workingHosts(ctx context.Context, q querier) (schedule.Hosts, error) {
	return list[schedule.Host](ctx, q, `SELECT name, cores, mlps FROM hosts h WHERE trouble = '' AND `+hostAlive)
}

// SetHost records that a host is there, and will say so again within the term. A term of 0 says that it is leaving.
func (s *Store) SetHost(ctx context.Context, h contest.Host, term time.Duration) (err error) {
	defer doing(&err, "record host %s", h.Name)
	return exec(ctx, s.pool, `WITH before AS (SELECT trouble, `+hostAlive+` AS alive FROM hosts h WHERE name = $1),
		saved AS (INSERT INTO hosts VALUES ($1, $2, $3, $4, $5, $6, now(), $7, $8) ON CONFLICT (name)
			DO UPDATE SET version = $2, serving = $3, cores = $4, trouble = $5, lease = $6, seen_at = now(), mlps = $7, warning = $8)
		SELECT pg_notify('graderd', '') WHERE NOT EXISTS (SELECT FROM before WHERE alive AND trouble = $5)`,
		h.Name, h.Version, h.Serving, h.Cores, h.Trouble, term, h.MLPs, h.Warning)
}

// Hosts lists the hosts that have been seen in the last week.
func (s *Store) Hosts(ctx context.Context) (_ []contest.HostState, err error) {
	defer doing(&err, "list the hosts")
	return list[contest.HostState](ctx, s.pool, `SELECT name, version, serving, cores, trouble, mlps, warning, `+hostAlive+`, seen_at,
		(SELECT count(*) FROM shards WHERE state = `+shardRunning+` AND host = h.name)
		FROM hosts h WHERE seen_at > now() - interval '7 days' ORDER BY name`)
}
