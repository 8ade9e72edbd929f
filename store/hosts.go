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
		"cpu": h.CPU, "memory": h.Memory, "speed": h.Speed, "bucket": h.Bucket, "term": term,
	})
}

// Hosts lists the hosts that have been seen in the last week.
func (q Queries) Hosts(ctx context.Context) ([]contest.HostState, error) {
	return list[contest.HostState](ctx, q, "Hosts", nil)
}

// WorkingHosts lists those that are alive and take work.
func (q Queries) WorkingHosts(ctx context.Context) ([]contest.Host, error) {
	return list[contest.Host](ctx, q, "WorkingHosts", nil)
}

// Draining reports whether a host is to take no more shards.
func (q Queries) Draining(ctx context.Context, host string) (bool, error) {
	return value[bool](ctx, q, "Draining", args{"host": host})
}

// SetDrain never shortens a drain that has no end.
func (t Tx) SetDrain(ctx context.Context, host string, untilRestart bool) error {
	return exec(ctx, t, "SetDrain", args{"host": host, "until_restart": untilRestart})
}

// EndDrain reports whether there was one to end. A restart ends only one that was to last until then.
func (t Tx) EndDrain(ctx context.Context, host string, restarted bool) (bool, error) {
	ended, err := affected(ctx, t, "EndDrain", args{"host": host, "restarted": restarted})
	return ended > 0, err
}
