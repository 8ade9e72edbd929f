package shards

import (
	"context"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/store"
)

// Overview says what runs where, and what waits and why.
func Overview(ctx context.Context, s *store.Store) (o dispatch.Overview, err error) {
	err = s.Read(ctx, "read the queue", func(q store.Queries) (err error) {
		if o.Load, err = q.Load(ctx); err != nil {
			return err
		}
		if o.Running, err = shardItems(ctx, q, contest.ShardRunning); err != nil {
			return err
		}
		if o.Waiting, err = shardItems(ctx, q, contest.ShardWaiting); err != nil {
			return err
		}
		if o.Parked, err = shardItems(ctx, q, contest.ShardParked); err != nil {
			return err
		}
		if o.Flagged, err = flaggedItems(ctx, q); err != nil {
			return err
		}
		o.Updates, err = updateItems(ctx, q)
		return err
	})
	return o, err
}

func shardItems(ctx context.Context, q store.Queries, state contest.ShardState) ([]dispatch.Item, error) {
	hosts, err := q.WorkingHosts(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := q.ListedShards(ctx, state, dispatch.OverviewRows)
	items := []dispatch.Item{}
	for _, shard := range listed {
		items = append(items, dispatch.Hosts(hosts).Describe(shard))
	}
	return items, err
}

func flaggedItems(ctx context.Context, q store.Queries) ([]dispatch.Item, error) {
	flagged, err := q.FlaggedItems(ctx, dispatch.OverviewRows)
	items := []dispatch.Item{}
	for _, f := range flagged {
		items = append(items, dispatch.Item{QueueItem: f.QueueItem, MLPs: f.Where(), Note: f.Text()})
	}
	return items, err
}

func updateItems(ctx context.Context, q store.Queries) ([]dispatch.Item, error) {
	updates, err := q.FailedUpdates(ctx, dispatch.OverviewRows)
	items := []dispatch.Item{}
	for _, u := range updates {
		note := "trying again: " + u.Cause
		if u.Parked {
			note = "parked: " + u.Cause
		}
		items = append(items, dispatch.Item{QueueItem: u.QueueItem, Note: note})
	}
	return items, err
}
