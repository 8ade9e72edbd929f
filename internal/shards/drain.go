package shards

import (
	"cmp"
	"context"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// Drain lets a host finish its shards and claim no more, until Undrain or, if asked, until its daemon next starts.
func Drain(ctx context.Context, s *store.Store, act store.Act, host string, untilRestart bool) (state contest.HostState, err error) {
	err = s.Change(ctx, "drain host "+host, func(tx store.Tx) error {
		if state, err = findHost(ctx, tx.Queries, host); err != nil {
			return err
		}
		state.Draining = true
		if err := tx.SetDrain(ctx, host, untilRestart); err != nil {
			return err
		}
		if untilRestart {
			act = act.Changing("until it restarts")
		}
		return tx.Audit(ctx, act, "hosts drain", host)
	})
	return state, err
}

// Undrain lets a host take shards again.
func Undrain(ctx context.Context, s *store.Store, act store.Act, host string) (state contest.HostState, err error) {
	err = s.Change(ctx, "resume host "+host, func(tx store.Tx) error {
		ended, err := tx.EndDrain(ctx, host, false)
		if err != nil {
			return err
		}
		if state, err = findHost(ctx, tx.Queries, host); err != nil || !ended {
			return err
		}
		return tx.Audit(ctx, act, "hosts resume", host)
	})
	return state, err
}

// Restarted ends a drain that was to last until the host's daemon had started again.
func Restarted(ctx context.Context, s *store.Store, host string) error {
	return s.Change(ctx, "end the drain of host "+host, func(tx store.Tx) error {
		if ended, err := tx.EndDrain(ctx, host, true); !ended {
			return err
		}
		return tx.Audit(ctx, store.Act{Who: "graderd on " + host, Why: "it has restarted"}, "hosts resume", host)
	})
}

func findHost(ctx context.Context, q store.Queries, name string) (contest.HostState, error) {
	hosts, err := q.Hosts(ctx)
	at := slices.IndexFunc(hosts, func(h contest.HostState) bool { return h.Name == name })
	if at < 0 {
		return contest.HostState{}, cmp.Or(err, contest.RefuseAs(contest.ErrNotFound, "there is no host %.100q; `graderd hosts` lists them", name))
	}
	return hosts[at], nil
}
