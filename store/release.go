package store

// Fair order. Rounds with the same number of cores share a lane, which moves in turns. A participant has one
// submission in each turn: their next gets the lane's present turn, or else the one after their last. Within a
// turn, submissions that no other of their participant's follows go first, and so overtake a long backlog.
// The turn moves on as shards are done, not as they are released, so that an outage uses none up.
//
// Public and sealed shards are released apart, each kind in that order, since a host asks for one kind at a time.
// A grading's sealed shards wait until all of its public ones have started.

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"graderd/internal/schedule"
)

// liveInARow is how many live shards go out before one of a waiting re-score.
const liveInARow = 4

// A Ticket lets a host with enough cores claim a shard.
type Ticket struct {
	Shard  int64
	Cores  int
	Sealed bool
}

// Release takes shards back from hosts that have gone silent, and releases waiting shards, in fair
// order, until there is one of each kind for each slot that runs that kind. It returns a Ticket for every shard that is released
// and not yet claimed, so that publishing them all also restores any that were lost.
func (s *Store) Release(ctx context.Context, maxFaults int) (tickets []Ticket, err error) {
	err = s.exclusively(ctx, func(tx pgx.Tx) error {
		if err := expireLeases(ctx, tx, maxFaults); err != nil {
			return err
		}
		// With no more released than there are slots, a newcomer waits for at most the running shard and one more.
		wanted, err := list[struct {
			Cores  int
			Sealed bool
			Count  int
		}](ctx, tx, `SELECT lanes.cores, kind.sealed,
			(SELECT coalesce(sum(h.cores / lanes.cores), 0) FROM hosts h WHERE `+hostRunsKind+`)
			- (SELECT count(*) FROM shards WHERE state = 'released' AND cores = lanes.cores AND sealed = kind.sealed)
			FROM lanes, (VALUES (false), (true)) kind (sealed)`)
		if err != nil {
			return err
		}
		released := false
		for _, lane := range wanted {
			for range lane.Count {
				if err := releaseNext(ctx, tx, lane.Cores, lane.Sealed); errors.Is(err, pgx.ErrNoRows) {
					break
				} else if err != nil {
					return err
				}
				released = true
			}
		}
		if released {
			if err := notify(ctx, tx); err != nil {
				return err
			}
		}
		tickets, err = list[Ticket](ctx, tx, `SELECT id, cores, sealed FROM shards WHERE state = 'released' ORDER BY turn, followed, id`)
		return err
	})
	return tickets, err
}

// Offered says what is on offer to a host with so many cores.
func (s *Store) Offered(ctx context.Context, cores int) (schedule.Backlog, error) {
	kinds, err := list[struct{ Sealed, Live bool }](ctx, s.pool,
		`SELECT sealed, bool_or(turn IS NOT NULL) FROM shards WHERE state = 'released' AND cores <= $1 GROUP BY sealed`, cores)
	backlog := schedule.Backlog{}
	for _, kind := range kinds {
		if backlog[kind.Sealed] = schedule.Rescores; kind.Live {
			backlog[kind.Sealed] = schedule.Live
		}
	}
	return backlog, err
}

const (
	// Looking at the head of the queue only keeps a release quick when a long queue's sealed shards must all wait.
	headOf = `SELECT id FROM (SELECT id, grading, sealed FROM shards WHERE state = 'waiting' AND cores = $1 AND sealed = $3 AND not_before <= now() AND `
	first  = ` ORDER BY turn, followed, id LIMIT 100) x WHERE NOT sealed OR (SELECT id FROM shards
		WHERE grading = x.grading AND NOT sealed AND attempt = 0 LIMIT 1) IS NULL LIMIT 1`
	nextLive    = headOf + `turn IS NOT NULL` + first
	nextRescore = headOf + `turn IS NULL` + first
	// Lanes share hosts, so a re-score also yields to the live shards of another lane that some host can run.
	liveElsewhere = `EXISTS (SELECT FROM lanes other, (VALUES (false), (true)) kind (sealed) WHERE other.cores <> $1
		AND EXISTS (SELECT FROM hosts h WHERE h.cores >= other.cores AND ` + hostRunsKind + `)
		AND (SELECT turn FROM shards WHERE state = 'waiting' AND cores = other.cores AND sealed = kind.sealed
			AND not_before <= now() AND turn IS NOT NULL ORDER BY turn LIMIT 1) IS NOT NULL)`
)

// takeTurn finds the turn of a participant's new submission. What was cancelled has used no turn.
func takeTurn(ctx context.Context, tx pgx.Tx, participant string, cores int) (int64, error) {
	// A turn in which nobody waits is over, so that yesterday's submission does not count against today's.
	err := exec(ctx, tx, `UPDATE lanes SET turn = turn + 1
		WHERE cores = $1 AND (SELECT turn FROM shards WHERE state = 'waiting' AND cores = $1 ORDER BY turn LIMIT 1) IS NULL`, cores)
	if err != nil {
		return 0, err
	}
	const theirs = `participant = $1 AND cores = $2 AND turn IS NOT NULL AND state <> 'cancelled'`
	return value[int64](ctx, tx, `WITH last AS (SELECT turn FROM shards WHERE `+theirs+` ORDER BY turn DESC LIMIT 1),
		marked AS (UPDATE shards SET followed = true WHERE `+theirs+` AND turn = (SELECT turn FROM last) AND state <> 'done')
		SELECT greatest(turn, (SELECT turn + 1 FROM last)) FROM lanes WHERE cores = $2`, participant, cores)
}

func releaseNext(ctx context.Context, tx pgx.Tx, cores int, sealed bool) error {
	live, err := value[bool](ctx, tx, `UPDATE shards SET state = 'released' WHERE id = (
		SELECT coalesce(CASE WHEN live_in_a_row >= $2 THEN (`+nextRescore+`) END, (`+nextLive+`),
			CASE WHEN NOT `+liveElsewhere+` THEN (`+nextRescore+`) END) FROM lanes WHERE cores = $1)
		RETURNING turn IS NOT NULL`, cores, liveInARow, sealed)
	if err != nil {
		return err
	}
	return exec(ctx, tx, `UPDATE lanes SET live_in_a_row = CASE WHEN $2 THEN least(live_in_a_row + 1, $3) ELSE 0 END WHERE cores = $1 OR $2`,
		cores, live, liveInARow)
}

func expireLeases(ctx context.Context, tx pgx.Tx, maxFaults int) error {
	// While the database was down nobody could renew, so its start renews every lease.
	expired, err := list[struct {
		Lease
		Host string
	}](ctx, tx, `SELECT id, attempt, host FROM shards
		WHERE state = 'running' AND greatest(renewed_at, pg_postmaster_start_time()) + lease < now()`)
	if err != nil || len(expired) == 0 {
		return err
	}
	for _, shard := range expired {
		fault := Fault{Cause: fmt.Sprintf("host %s stopped answering", shard.Host), Max: maxFaults}
		if err := recordFault(ctx, tx, shard.Lease, fault); err != nil {
			return err
		}
	}
	return notify(ctx, tx)
}
