package store

import (
	"context"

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

// SetLaneCounts stores those of some lanes. The two kinds of one width share theirs.
func (t Tx) SetLaneCounts(ctx context.Context, lanes []contest.LaneState) error {
	var b batch
	for _, l := range lanes {
		b.add("SetLaneCounts", args{"cores": l.Cores, "live_in_a_row": l.LiveInARow, "trial_credit": l.TrialCredit})
	}
	return t.send(ctx, "SetLaneCounts", &b)
}

// SetLaneTurn never moves a turn back.
func (t Tx) SetLaneTurn(ctx context.Context, cores int, turn int64) error {
	return exec(ctx, t, "SetLaneTurn", args{"cores": cores, "turn": turn})
}

// Heads lists so many of the first ready shards of each class in a lane.
func (q Queries) Heads(ctx context.Context, lane contest.Lane, limit int) ([]contest.ReadyShard, error) {
	return list[contest.ReadyShard](ctx, q, "Heads", args{"cores": lane.Cores, "sealed": lane.Sealed, "limit": limit})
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
