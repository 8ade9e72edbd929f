package store

import (
	"context"

	"graderd/internal/contest"
)

// Load counts what is unfinished.
func (q Queries) Load(ctx context.Context) (contest.Load, error) {
	return one[contest.Load](ctx, q, "Load", nil)
}

// ListedShards lists the first shards in a state. Of those that wait, it has only each grading's next.
func (q Queries) ListedShards(ctx context.Context, state contest.ShardState, limit int) ([]contest.ListedShard, error) {
	return list[contest.ListedShard](ctx, q, "ListedShards", args{"state": state, "limit": limit})
}

// A FlaggedItem is a grading whose flags no admin has dealt with.
type FlaggedItem struct {
	contest.QueueItem
	contest.Flags
}

// FlaggedItems lists the latest.
func (q Queries) FlaggedItems(ctx context.Context, limit int) ([]FlaggedItem, error) {
	return list[FlaggedItem](ctx, q, "FlaggedItems", args{"limit": limit})
}

// A FailedUpdate is one that AIcrowd has not taken.
type FailedUpdate struct {
	contest.QueueItem
	Parked bool
	Cause  string
}

// FailedUpdates lists the first.
func (q Queries) FailedUpdates(ctx context.Context, limit int) ([]FailedUpdate, error) {
	return list[FailedUpdate](ctx, q, "FailedUpdates", args{"limit": limit})
}

// UnfinishedWork lists the gradings that are queued or running, with or without those of re-scores and imports.
func (q Queries) UnfinishedWork(ctx context.Context, rescores bool) ([]contest.Work, error) {
	return list[contest.Work](ctx, q, "UnfinishedWork", args{"rescores": rescores})
}

// BusyCores adds up those of the shards that run on some hosts.
func (q Queries) BusyCores(ctx context.Context, hosts []string) (int, error) {
	return value[int](ctx, q, "BusyCores", args{"hosts": hosts})
}
