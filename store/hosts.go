package store

import (
	"context"
	"strings"
	"time"

	"graderd/internal/schedule"
)

// hostAlive holds for a row h of hosts that has been seen within its lease.
const hostAlive = `h.seen_at + h.lease > now()`

// A Host is one `graderd serve`.
type Host struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Serving bool   `json:"serving"`
	Cores   int    `json:"cores"`             // 0 if it does not grade
	Trouble string `json:"trouble"`           // why it takes no work
	MLPs    string `json:"mlps"`              // "public" or "sealed" if it runs that kind only; "mixed" if both at once
	Warning string `json:"warning,omitempty"` // what an operator should know, though it takes work
}

// A HostState is a Host as last seen.
type HostState struct {
	Host
	Alive   bool      `json:"alive"`
	SeenAt  time.Time `json:"seen_at"`
	Running int       `json:"running"` // shards
}

// Status says in a few words what the host does.
func (h HostState) Status() string {
	return strings.TrimSuffix(schedule.Host{Cores: h.Cores, MLPs: h.MLPs}.Status(h.Alive, h.Serving, h.Trouble)+"; "+h.Warning, "; ")
}

func workingHosts(ctx context.Context, q querier) (schedule.Hosts, error) {
	return list[schedule.Host](ctx, q, `SELECT name, cores, mlps FROM hosts h WHERE trouble = '' AND `+hostAlive)
}

// SetHost records that a host is there, and will say so again within the term. A term of 0 says that it is leaving.
func (s *Store) SetHost(ctx context.Context, h Host, term time.Duration) (err error) {
	defer doing(&err, "record host %s", h.Name)
	return exec(ctx, s.pool, `WITH before AS (SELECT trouble, `+hostAlive+` AS alive FROM hosts h WHERE name = $1),
		saved AS (INSERT INTO hosts VALUES ($1, $2, $3, $4, $5, $6, now(), $7, $8) ON CONFLICT (name)
			DO UPDATE SET version = $2, serving = $3, cores = $4, trouble = $5, lease = $6, seen_at = now(), mlps = $7, warning = $8)
		SELECT pg_notify('graderd', '') WHERE NOT EXISTS (SELECT FROM before WHERE alive AND trouble = $5)`,
		h.Name, h.Version, h.Serving, h.Cores, h.Trouble, term, h.MLPs, h.Warning)
}

// Hosts lists the hosts that have been seen in the last week.
func (s *Store) Hosts(ctx context.Context) (_ []HostState, err error) {
	defer doing(&err, "list the hosts")
	return list[HostState](ctx, s.pool, `SELECT name, version, serving, cores, trouble, mlps, warning, `+hostAlive+`, seen_at,
		(SELECT count(*) FROM shards WHERE state = `+shardRunning+` AND host = h.name)
		FROM hosts h WHERE seen_at > now() - interval '7 days' ORDER BY name`)
}
