package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// liveInARow is how many live shards go out before one of a waiting re-score.
const liveInARow = 4

// A Ticket lets a host with enough cores claim a shard.
type Ticket struct {
	Shard int64
	Cores int
}

// Release takes shards back from hosts that have gone silent, and releases waiting shards, in fair
// order, until there is one for each slot. It returns a Ticket for every shard that is released
// and not yet claimed, so that publishing them all also restores any that were lost.
func (s *Store) Release(ctx context.Context, maxFaults int) (tickets []Ticket, err error) {
	err = s.exclusively(ctx, func(tx pgx.Tx) error {
		if err := expireLeases(ctx, tx, maxFaults); err != nil {
			return err
		}
		// With no more released than there are slots, a newcomer waits for at most the running shard and one more.
		wanted, err := list[struct{ Cores, Count int }](ctx, tx, `SELECT class.cores,
			(SELECT coalesce(sum(h.cores / class.cores), 0) FROM hosts h WHERE h.trouble = '' AND `+hostAlive+`)
			- (SELECT count(*) FROM shards WHERE state = 'released' AND cores = class.cores)
			FROM (SELECT DISTINCT cores FROM rounds) class`)
		if err != nil {
			return err
		}
		for _, class := range wanted {
			for range class.Count {
				if err := releaseNext(ctx, tx, class.Cores); errors.Is(err, pgx.ErrNoRows) {
					break
				} else if err != nil {
					return err
				}
			}
		}
		tickets, err = list[Ticket](ctx, tx, `SELECT id, cores FROM shards WHERE state = 'released' ORDER BY turn, id`)
		return err
	})
	return tickets, err
}

const (
	ready = `state = 'waiting' AND cores = $1 AND not_before <= now()`
	// Within a turn, whoever has fewer submissions waiting behind this one goes first.
	nextLive = `SELECT id FROM shards JOIN participants p ON p.name = participant
		WHERE ` + ready + ` AND turn = (SELECT min(turn) FROM shards WHERE ` + ready + `) ORDER BY p.last_turn, id LIMIT 1`
	nextRescore = `SELECT id FROM shards WHERE ` + ready + ` AND turn IS NULL ORDER BY turn, id LIMIT 1`
)

func releaseNext(ctx context.Context, tx pgx.Tx, cores int) error {
	turn, err := value[*int64](ctx, tx, `UPDATE shards SET state = 'released' WHERE id = (
		SELECT coalesce(CASE WHEN live_in_a_row >= $2 THEN (`+nextRescore+`) END, (`+nextLive+`), (`+nextRescore+`)) FROM scheduler)
		RETURNING turn`, cores, liveInARow)
	if err != nil {
		return err
	}
	return exec(ctx, tx, `UPDATE scheduler SET turn = greatest(turn, $1),
		live_in_a_row = CASE WHEN $1 IS NULL THEN 0 ELSE least(live_in_a_row + 1, $2) END`, turn, liveInARow)
}

func expireLeases(ctx context.Context, tx pgx.Tx, maxFaults int) error {
	// While the database was down nobody could renew, so its start renews every lease.
	expired, err := list[struct {
		Lease
		Host string
	}](ctx, tx, `SELECT id, attempt, host FROM shards
		WHERE state = 'running' AND greatest(renewed_at, pg_postmaster_start_time()) + lease < now()`)
	if err != nil {
		return err
	}
	for _, shard := range expired {
		fault := Fault{Cause: fmt.Sprintf("host %s stopped answering", shard.Host), Max: maxFaults}
		if err := recordFault(ctx, tx, shard.Lease, fault); err != nil {
			return err
		}
	}
	return nil
}
