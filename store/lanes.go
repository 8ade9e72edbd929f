package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// NewShards are those of some gradings of one round. Sealed ones are blocked if there are public ones.
type NewShards struct {
	Gradings []int64
	Spans    []contest.Span
	Cores    int
	Class    contest.ShardClass
	Turn     int64
}

// AddShards puts them in the queue.
func (t Tx) AddShards(ctx context.Context, n NewShards) error {
	var firsts, counts []int
	var sealed []bool
	for _, span := range n.Spans {
		firsts, counts, sealed = append(firsts, span.First), append(counts, span.Count), append(sealed, span.Sealed)
	}
	return exec(ctx, t, "AddShards", args{
		"gradings": n.Gradings, "firsts": firsts, "counts": counts, "sealed": sealed, "cores": n.Cores, "class": n.Class, "turn": n.Turn,
	})
}

// Unblock lets a grading's sealed shards start.
func (t Tx) Unblock(ctx context.Context, grading int64) error {
	return exec(ctx, t, "Unblock", args{"grading": grading})
}

// Lanes lists them all.
func (q Queries) Lanes(ctx context.Context) ([]contest.LaneState, error) {
	return list[contest.LaneState](ctx, q, "Lanes", nil)
}

// Backlog lists the Lanes, and says whether a host is draining.
func (q Queries) Backlog(ctx context.Context, host string) (lanes []contest.LaneState, draining bool, err error) {
	var b batch
	b.backlog(host, &lanes, &draining)
	err = q.send(ctx, "Backlog", &b)
	return lanes, draining, err
}

func (b *batch) backlog(host string, lanes *[]contest.LaneState, draining *bool) {
	b.add("Lanes", nil).Query(into(lanes))
	b.add("Draining", args{"host": host}).QueryRow(func(row pgx.Row) error { return row.Scan(draining) })
}

// A QueueView is all that bears on one host's claim.
type QueueView struct {
	Lanes    []contest.LaneState
	Draining bool
	Hosts    []contest.Host       // that work
	Heads    []contest.ReadyShard // the first of each class in the lane
}

// QueueFor reads it in one exchange, since every other host waits meanwhile.
func (q Queries) QueueFor(ctx context.Context, host string, lane contest.Lane, limit int) (v QueueView, err error) {
	var b batch
	b.backlog(host, &v.Lanes, &v.Draining)
	b.add("WorkingHosts", nil).Query(into(&v.Hosts))
	b.add("Heads", args{"cores": lane.Cores, "sealed": lane.Sealed, "limit": limit}).Query(into(&v.Heads))
	err = q.send(ctx, "QueueFor", &b)
	return v, err
}

// SetLaneTurn never moves a turn back.
func (t Tx) SetLaneTurn(ctx context.Context, cores int, turn int64) error {
	return exec(ctx, t, "SetLaneTurn", args{"cores": cores, "turn": turn})
}

// FirstReady lists so many of the first ready shards of each class in a lane.
func (q Queries) FirstReady(ctx context.Context, lane contest.Lane, limit int) ([]int64, error) {
	return values[int64](ctx, q, "FirstReady", args{"cores": lane.Cores, "sealed": lane.Sealed, "limit": limit})
}

// IsReady reports whether a shard of a lane could start now.
func (q Queries) IsReady(ctx context.Context, lane contest.Lane, shard int64) (bool, error) {
	return value[bool](ctx, q, "IsReady", args{"cores": lane.Cores, "sealed": lane.Sealed, "shard": shard})
}

// FollowLastTurn returns the turn of a participant's last live submission of a width, if they have one that is not cancelled.
// It marks that one's shards as followed.
func (t Tx) FollowLastTurn(ctx context.Context, participant string, cores int) (*int64, error) {
	return value[*int64](ctx, t, "FollowLastTurn", args{"participant": participant, "cores": cores})
}

// UnfinishedTrialShards counts a participant's.
func (t Tx) UnfinishedTrialShards(ctx context.Context, participant string) (int64, error) {
	return value[int64](ctx, t, "UnfinishedTrialShards", args{"participant": participant})
}
