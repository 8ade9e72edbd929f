package store

// Package schedule explains the order in which shards are offered.

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"graderd/internal/schedule"
)

// A Ticket lets a host with enough cores claim a shard.
type Ticket struct {
	Shard  int64
	Cores  int
	Sealed bool
}

// Offer takes shards back from hosts that have gone silent, and puts waiting shards on offer until there is one of each kind
// for each slot. It returns a Ticket for every shard on offer, so that publishing them all also restores any that were lost.
func (s *Store) Offer(ctx context.Context, maxFaults int) (tickets []Ticket, err error) {
	defer doing(&err, "choose the next shards")
	err = s.exclusively(ctx, func(tx pgx.Tx) error {
		if err := expireLeases(ctx, tx, maxFaults); err != nil {
			return err
		}
		hosts, err := workingHosts(ctx, tx)
		if err != nil {
			return err
		}
		if err := fillLanes(ctx, tx, hosts); err != nil {
			return err
		}
		if err := offerTrials(ctx, tx, hosts); err != nil {
			return err
		}
		tickets, err = list[Ticket](ctx, tx, `SELECT id, cores, sealed FROM shards WHERE state = `+shardOffered+` ORDER BY turn, followed, id`)
		return err
	})
	return tickets, err
}

// A lane is the shards of one width and kind.
type lane struct {
	Cores   int
	Sealed  bool
	Offered int
	HasLive bool
}

func findLanes(ctx context.Context, q querier) ([]lane, error) {
	return list[lane](ctx, q, `SELECT lanes.cores, kind.sealed,
		(SELECT count(*) FROM shards WHERE state = `+shardOffered+` AND cores = lanes.cores AND sealed = kind.sealed AND `+noTrial+`),
		(SELECT turn FROM shards WHERE state = `+shardWaiting+` AND cores = lanes.cores AND sealed = kind.sealed
			AND not_before <= now() AND turn >= 0 ORDER BY turn LIMIT 1) IS NOT NULL
		FROM lanes, (VALUES (false), (true)) kind (sealed)`)
}

func fillLanes(ctx context.Context, tx pgx.Tx, hosts schedule.Hosts) error {
	lanes, err := findLanes(ctx, tx)
	for _, l := range lanes {
		liveElsewhere := slices.ContainsFunc(lanes, func(other lane) bool {
			return other.Cores != l.Cores && other.HasLive && hosts.Slots(other.Cores, other.Sealed) > 0
		})
		for offered := true; offered && err == nil && l.Offered < hosts.Slots(l.Cores, l.Sealed); l.Offered++ {
			offered, err = offerNext(ctx, tx, l, liveElsewhere)
		}
	}
	return err
}

// Offered says what is on offer to a host with so many cores.
func (s *Store) Offered(ctx context.Context, cores int) (_ schedule.Backlog, err error) {
	defer doing(&err, "see what is on offer")
	kinds, err := list[struct {
		Sealed bool
		Demand schedule.Demand
	}](ctx, s.pool, `SELECT sealed, max(CASE WHEN turn IS NULL THEN $2::int WHEN turn >= 0 THEN $3::int ELSE $4::int END)
		FROM shards WHERE state = `+shardOffered+` AND cores <= $1 GROUP BY sealed`, cores, schedule.Rescores, schedule.Live, schedule.Trials)
	backlog := schedule.Backlog{}
	for _, kind := range kinds {
		backlog[kind.Sealed] = kind.Demand
	}
	return backlog, err
}

const (
	// Looking at the head of the queue only keeps an offer quick when a long queue's sealed shards must all wait.
	headOf        = `SELECT id FROM (SELECT id, grading, sealed FROM shards WHERE state = ` + shardWaiting + ` AND cores = $1 AND sealed = $2 AND not_before <= now() AND `
	first         = ` ORDER BY turn, followed, id LIMIT 100) x WHERE ` + publicStarted + ` LIMIT 1`
	publicStarted = `(NOT x.sealed OR (SELECT id FROM shards WHERE grading = x.grading AND NOT sealed AND attempt = 0 LIMIT 1) IS NULL)`
	nextLive      = headOf + `turn >= 0` + first
	nextRescore   = headOf + `turn IS NULL` + first
)

func offerNext(ctx context.Context, tx pgx.Tx, l lane, liveElsewhere bool) (offered bool, err error) {
	heads, err := one[schedule.Heads](ctx, tx, `SELECT coalesce((`+nextLive+`), 0), coalesce((`+nextRescore+`), 0), live_in_a_row, $3::bool
		FROM lanes WHERE cores = $1`, l.Cores, l.Sealed, liveElsewhere)
	next := heads.Next()
	if err != nil || next == 0 {
		return false, err
	}
	// A live shard counts in every lane, since they share the hosts. The counts stop well short of overflowing.
	return true, exec(ctx, tx, `WITH offered AS (UPDATE shards SET state = `+shardOffered+` WHERE id = $1),
		counted AS (UPDATE lanes SET live_in_a_row = CASE WHEN $3 THEN least(live_in_a_row + 1, 1000) WHEN cores = $2 THEN 0 ELSE live_in_a_row END,
			trial_credit = least(trial_credit + 1, 1000))
		SELECT pg_notify('graderd', '')`, next, l.Cores, next == heads.Live)
}

// takeTurn finds the turn of a participant's new submission. What was cancelled has used no turn.
func takeTurn(ctx context.Context, tx pgx.Tx, participant string, cores int) (int64, error) {
	// A turn in which nobody waits is over, so that yesterday's submission does not count against today's.
	err := exec(ctx, tx, `UPDATE lanes SET turn = turn + 1
		WHERE cores = $1 AND (SELECT turn FROM shards WHERE state = `+shardWaiting+` AND cores = $1 AND turn >= 0 ORDER BY turn LIMIT 1) IS NULL`, cores)
	if err != nil {
		return 0, err
	}
	const theirs = `participant = $1 AND cores = $2 AND turn >= 0 AND state <> ` + shardCancelled
	turns, err := one[struct {
		Lane int64
		Last *int64
	}](ctx, tx, `WITH last AS (SELECT turn FROM shards WHERE `+theirs+` ORDER BY turn DESC LIMIT 1),
		marked AS (UPDATE shards SET followed = true WHERE `+theirs+` AND turn = (SELECT turn FROM last) AND state <> `+shardDone+`)
		SELECT turn, (SELECT turn FROM last) FROM lanes WHERE cores = $2`, participant, cores)
	return schedule.Turn(turns.Lane, turns.Last), err
}

func expireLeases(ctx context.Context, tx pgx.Tx, maxFaults int) error {
	// While the database was down nobody could renew, so its start renews every lease.
	expired, err := list[struct {
		Lease
		Host string
	}](ctx, tx, `SELECT id, attempt, host FROM shards
		WHERE state = `+shardRunning+` AND greatest(renewed_at, pg_postmaster_start_time()) + lease < now()`)
	if err != nil || len(expired) == 0 {
		return err
	}
	for _, shard := range expired {
		fault := Fault{Cause: schedule.Silent(shard.Host), Max: maxFaults}
		if err := recordFault(ctx, tx, shard.Lease, fault); err != nil {
			return err
		}
	}
	return notify(ctx, tx)
}
