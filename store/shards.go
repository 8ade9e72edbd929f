package store

import (
	"context"
	"errors"
	"time"

	"graderd/internal/contest"
)

// A shard goes from waiting to running, and on to done or parked. Each claim raises its attempt number,
// and every later write names that number. A host that has lost its lease therefore changes nothing.

// ErrStale means that a shard is no longer the caller's: it was taken back, cancelled, or is done.
var ErrStale = errors.New("the shard is no longer ours")

// A Lease is one attempt's right to a shard.
type Lease struct {
	Shard   int64
	Attempt int
}

// A LeasedShard is one that runs.
type LeasedShard struct {
	Lease
	contest.Span
	Grading        int64
	Participant    string
	Host           string
	Class          contest.ShardClass
	Turn, LaneTurn int64
	Cores, Faults  int
	Memory         int64 // that it is expected to need, or 0
}

// StartAttempt gives a host a shard that waits, and stores the lanes' new counts. The host must Renew its lease within each term.
// It returns only the shard's lease, span and grading.
func (t Tx) StartAttempt(ctx context.Context, shard int64, host string, term time.Duration, lanes []contest.LaneState) (LeasedShard, error) {
	var b batch
	for _, l := range lanes {
		b.add("SetLaneCounts", args{"cores": l.Cores, "live_in_a_row": l.LiveInARow, "trial_credit": l.TrialCredit})
	}
	var started []LeasedShard
	b.add("StartAttempt", args{"shard": shard, "host": host, "term": term}).Query(into(&started))
	err := t.send(ctx, "StartAttempt", &b)
	return first(started, err)
}

// Leased fails with ErrStale unless the lease still holds.
func (q Queries) Leased(ctx context.Context, l Lease) (LeasedShard, error) {
	shard, err := one[LeasedShard](ctx, q, "Leased", args{"shard": l.Shard, "attempt": l.Attempt})
	return shard, ifNone(err, ErrStale)
}

// Renew extends some leases, and notes how many MLPs each has done. It returns those that no longer hold.
func (s *Store) Renew(ctx context.Context, progress map[Lease]int) (stale []Lease, err error) {
	var shards []int64
	var attempts, done []int
	for l, n := range progress {
		shards, attempts, done = append(shards, l.Shard), append(attempts, l.Attempt), append(done, n)
	}
	return list[Lease](ctx, s, "Renew", args{"shards": shards, "attempts": attempts, "done": done})
}

// ExpiredLeases lists those that were not renewed in time.
func (q Queries) ExpiredLeases(ctx context.Context) ([]Lease, error) {
	return list[Lease](ctx, q, "ExpiredLeases", nil)
}

// An AttemptEnd is how an attempt has ended, and the state in which that leaves its shard.
type AttemptEnd struct {
	Ending contest.Ending
	Cause  string
	Detail *contest.Outcome
	State  contest.ShardState
}

// EndAttempt takes a lease that holds.
func (t Tx) EndAttempt(ctx context.Context, l Lease, end AttemptEnd) error {
	return exec(ctx, t, "EndAttempt", args{"shard": l.Shard, "attempt": l.Attempt, "ending": end.Ending, "cause": end.Cause, "detail": end.Detail, "state": end.State})
}

// CountFault notes one more of a shard's, after which it pauses. Oversized says that the entry did not fit the host.
func (t Tx) CountFault(ctx context.Context, shard int64, cause string, pause time.Duration, oversized bool) error {
	return exec(ctx, t, "CountFault", args{"shard": shard, "cause": cause, "pause": pause, "oversized": oversized})
}

// Attempts lists all attempts at a grading's shards.
func (s *Store) Attempts(ctx context.Context, grading int64) ([]contest.Attempt, error) {
	return list[contest.Attempt](ctx, s, "Attempts", args{"grading": grading})
}

// Siblings are a grading's unfinished shards: all, or only the sealed ones.
type Siblings struct {
	Grading    int64
	OnlySealed bool
}

// RaiseMemory raises what they are expected to need. It leaves alone any that was killed for the host's memory.
func (t Tx) RaiseMemory(ctx context.Context, s Siblings, bytes int64) error {
	return exec(ctx, t, "RaiseMemory", args{"grading": s.Grading, "only_sealed": s.OnlySealed, "bytes": bytes})
}

// ForgetMemory has them measured anew, since one of them was killed after so many MLPs.
func (t Tx) ForgetMemory(ctx context.Context, s Siblings, killed int64, done int) error {
	return exec(ctx, t, "ForgetMemory", args{"grading": s.Grading, "only_sealed": s.OnlySealed, "killed": killed, "done": done})
}

// ParkSiblings parks those that wait.
func (t Tx) ParkSiblings(ctx context.Context, s Siblings, cause string) error {
	return exec(ctx, t, "ParkSiblings", args{"grading": s.Grading, "only_sealed": s.OnlySealed, "cause": cause})
}

// ParkParticipant parks a participant's waiting live shards and trials, but for one grading's. It returns their gradings.
func (t Tx) ParkParticipant(ctx context.Context, participant string, except int64, cause string) ([]int64, error) {
	return values[int64](ctx, t, "ParkParticipant", args{"participant": participant, "except": except, "cause": cause})
}

// ParkedCauses lists the causes of the faults that have parked shards, each once.
func (s *Store) ParkedCauses(ctx context.Context) ([]string, error) {
	return values[string](ctx, s, "ParkedCauses", nil)
}

// Resumed counts the shards of a grading that are no longer parked.
type Resumed struct {
	Grading    int64
	Submission string
	Shards     int
}

// ResumeShards puts parked shards back in the queue: those of a submission, and those parked for a cause. An empty one stands for any.
func (t Tx) ResumeShards(ctx context.Context, submission, cause string) ([]Resumed, error) {
	return list[Resumed](ctx, t, "ResumeShards", args{"submission": submission, "cause": cause})
}
