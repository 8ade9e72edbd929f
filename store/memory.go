package store

// The work queue knows neither priorities nor sizes. So a ticket only says that there is work, and the claim picks the shard.
//
// The first shard of a grading to start is a scout: it runs with little set aside, and says what it needed after one MLP.
// Until then its siblings are taken to need all that the rulebook allows. So is a shard that was killed for the host's memory, whose
// siblings must then be measured anew. What a sealed shard measures never moves a public one.

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// ErrNoRoom means that no shard suits a Room.
var ErrNoRoom = errors.New("no shard fits")

// A Room is what a host can take.
type Room struct {
	Free int64 // bytes; if it is negative, not even a scout fits
	// MayWait lets it take a shard that is known not to fit yet.
	MayWait bool
	// TrialMayWait lets it take a trial whatever its room.
	TrialMayWait, TrialsOnly bool
}

// needOf is the bytes that a row x of shards needs, or 0 for a scout.
const needOf = `coalesce(x.memory, (SELECT ((v.rules->>'memory_limit_mb')::bigint + (v.rules->>'array_memory_limit_mb')::bigint) << 20
	FROM shards o JOIN gradings g ON g.id = o.grading JOIN round_versions v USING (round, amendment) WHERE o.grading = x.grading AND (x.sealed OR NOT o.sealed)
	AND (o.state = ` + shardRunning + ` OR o.killed_after IS NOT NULL AND o.state IN (` + shardWaiting + `, ` + shardOffered + `)) LIMIT 1), 0)`

// A pick is a shard to claim, and its need.
type pick struct {
	Shard int64
	Need
}

// A Need is what a shard is expected to take of a host's memory.
type Need struct {
	Bytes    int64 // 0 for a scout
	Measured bool  // or else it is what the rulebook allows
	// KilledAfter is set once the shard has been killed for the host's memory, to how many MLPs it had done. Those tell too little.
	KilledAfter *int
}

const pickColumns = `id, need, memory IS NOT NULL, killed_after`

// mayWaitFor leaves out the siblings of a shard that is being measured.
const mayWaitFor = `(memory IS NOT NULL OR killed_after IS NOT NULL OR need = 0)`

// choose picks a trial if one is on offer, or else the ticket's shard, or else the first in the lane that suits.
func choose(ctx context.Context, tx pgx.Tx, ticket Ticket, room Room, host string) (pick, error) {
	// Live shards wait in their order, which fill keeps. It would never come to a re-score's, and leaves out those that have had faults.
	picks, err := list[pick](ctx, tx, `SELECT `+pickColumns+` FROM (SELECT *, `+needOf+` AS need FROM shards x WHERE state = `+shardOffered+`
		AND (id = $1 AND sealed = $6 AND NOT $5 OR turn < 0 AND cores = $2 AND NOT $6)) x
		WHERE need <= $3 OR `+mayWaitFor+` AND CASE WHEN turn < 0 THEN $7 ELSE $4 AND (turn IS NULL OR faults > 0) END ORDER BY turn, id`,
		ticket.Shard, ticket.Cores, room.Free, room.MayWait, room.TrialsOnly, ticket.Sealed, room.TrialMayWait)
	for _, p := range picks {
		if shunned, err := shuns(ctx, tx, host, p.Shard); err != nil || !shunned {
			return p, err
		} else if p.Shard == ticket.Shard {
			return p, ErrElsewhere
		}
	}
	if err == nil {
		_, err = value[bool](ctx, tx, `SELECT true FROM shards WHERE id = $1 AND sealed = $2 AND state = `+shardOffered, ticket.Shard, ticket.Sealed)
	}
	if err != nil || room.TrialsOnly || room.Free < 0 && !room.MayWait {
		return pick{}, cmp.Or(orStale(err), ErrNoRoom)
	}
	return fill(ctx, tx, ticket, room)
}

// fill looks past the shards that are too large, but only so far, as every host waits meanwhile.
func fill(ctx context.Context, tx pgx.Tx, ticket Ticket, room Room) (pick, error) {
	const lane = ` AND cores = $1 AND sealed = $2 AND faults = 0 AND ` + noTrial + ` ORDER BY turn, followed, id`
	p, err := one[pick](ctx, tx, `SELECT `+pickColumns+` FROM (SELECT *, `+needOf+` AS need FROM (SELECT * FROM ((SELECT * FROM shards WHERE state = `+shardOffered+lane+`)
		UNION ALL (SELECT * FROM shards WHERE state = `+shardWaiting+lane+` LIMIT 1000)) x ORDER BY turn, followed, id OFFSET 0) x) x
		WHERE (need <= $3 OR $4 AND `+mayWaitFor+`) AND `+publicStarted+` LIMIT 1`,
		ticket.Cores, ticket.Sealed, room.Free, room.MayWait)
	if errors.Is(err, pgx.ErrNoRows) {
		return p, ErrNoRoom
	}
	if err != nil {
		return p, err
	}
	return p, exec(ctx, tx, `WITH offered AS (UPDATE shards SET state = `+shardOffered+` WHERE id = $1 AND state = `+shardWaiting+` RETURNING true)
		UPDATE lanes SET trial_credit = least(trial_credit + 1, 1000) WHERE EXISTS (SELECT FROM offered)`, p.Shard)
}

// siblings ends an update of the shards h that may learn from the one under a lease.
const siblings = ` FROM (SELECT grading, sealed FROM shards WHERE ` + held + `) x WHERE h.grading = x.grading AND (h.sealed OR NOT x.sealed) AND h.state <> ` + shardDone

// LearnMemory raises what the unfinished shards of a running one's grading are expected to need.
func (s *Store) LearnMemory(ctx context.Context, l Lease, bytes int64) (err error) {
	defer doing(&err, "note the memory of shard %d", l.Shard)
	return s.change(ctx, func(tx pgx.Tx) error {
		return exec(ctx, tx, `UPDATE shards h SET memory = $3`+siblings+` AND coalesce(h.memory, 0) < $3 AND h.killed_after IS NULL`, l.Shard, l.Attempt, bytes)
	})
}

// HandBackCrowded is HandBack for a shard that was killed beside others.
func (s *Store) HandBackCrowded(ctx context.Context, l Lease, done int) (err error) {
	defer doing(&err, "hand shard %d back", l.Shard)
	return s.change(ctx, func(tx pgx.Tx) error {
		err := exec(ctx, tx, `UPDATE shards h SET memory = NULL, killed_after = CASE WHEN h.id = $1 THEN $3 ELSE h.killed_after END`+siblings, l.Shard, l.Attempt, done)
		if err != nil {
			return err
		}
		return handBack(ctx, tx, l, contest.ErrHostMemory.Error())
	})
}
