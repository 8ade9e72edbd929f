package store

import (
	"context"
	"time"

	"graderd/internal/contest"
)

// SetHost records that a host is there, and will say so again within the term. A term of 0 says that it is leaving.
func (s *Store) SetHost(ctx context.Context, h contest.Host, term time.Duration) error {
	return exec(ctx, s, "SetHost", args{
		"name": h.Name, "version": h.Version, "serving": h.Serving, "cores": h.Cores, "trouble": h.Trouble, "mlps": h.MLPs, "warning": h.Warning,
		"cpu": h.CPU, "memory": h.Memory, "speed": h.Speed, "term": term,
	})
}

// Hosts lists the hosts that have been seen in the last week.
func (s *Store) Hosts(ctx context.Context) ([]contest.HostState, error) {
	return list[contest.HostState](ctx, s, "Hosts", nil)
}

// WorkingHosts lists those that are alive and take work.
func (q Queries) WorkingHosts(ctx context.Context) ([]contest.Host, error) {
	return list[contest.Host](ctx, q, "WorkingHosts", nil)
}
