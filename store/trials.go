package store

// A trial's one grading is never current, which keeps it out of rankings, events and re-scores. Its shards have negative turns.

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/schedule"
)

const noTrial = `coalesce(turn, 0) >= 0`

// ownGrading holds for the row of gradingTables that a submission's participant sees first.
const ownGrading = `(g.current OR s.trial) AND g.round = s.round`

func trialTurn(ctx context.Context, tx pgx.Tx, participant string) (int64, error) {
	unfinished, err := value[int64](ctx, tx, `SELECT count(*) FROM shards WHERE participant = $1 AND turn < 0 AND state <> `+shardCancelled+` AND state <> `+shardDone, participant)
	return schedule.TrialTurn(unfinished), err
}

// offerTrials comes after fillLanes, so that whatever else can run is on offer.
func offerTrials(ctx context.Context, tx pgx.Tx, hosts schedule.Hosts) error {
	const ready = `FROM shards WHERE state = ` + shardWaiting + ` AND turn < 0 AND NOT sealed AND not_before <= now() AND cores = `
	lanes, err := list[struct {
		Cores, Credit, Offered int
		OthersWait             bool
	}](ctx, tx, `SELECT cores, trial_credit, (SELECT count(*) FROM shards WHERE state = `+shardOffered+` AND cores = lanes.cores AND turn < 0),
		EXISTS (SELECT FROM shards WHERE state = `+shardOffered+` AND `+noTrial+`)
		FROM lanes WHERE (SELECT turn `+ready+`lanes.cores ORDER BY turn LIMIT 1) IS NOT NULL`)
	for _, l := range lanes {
		more, credit := schedule.TrialsDue(l.Credit, hosts.Slots(l.Cores, false), l.Offered, l.OthersWait)
		if more == 0 || err != nil {
			continue
		}
		err = exec(ctx, tx, `WITH offered AS (UPDATE shards SET state = `+shardOffered+` WHERE id = ANY (ARRAY(SELECT id `+ready+`$1 ORDER BY turn, followed, id LIMIT $2)) RETURNING id),
			paid AS (UPDATE lanes SET trial_credit = greatest(0, $3 - $4 * (SELECT count(*) FROM offered)) WHERE cores = $1)
			SELECT pg_notify('graderd', '')`, l.Cores, more, credit, schedule.TrialPrice)
	}
	return err
}

// trialFirst lets a trial that is on offer use another public shard's ticket, as the work queue knows no priorities.
// One that has had a fault waits for its own.
func trialFirst(ctx context.Context, tx pgx.Tx, ticket Ticket) (int64, error) {
	return value[int64](ctx, tx, `SELECT coalesce((SELECT id FROM shards WHERE state = `+shardOffered+` AND turn < 0 AND faults = 0 AND cores = $2 AND NOT $3
		ORDER BY turn, id LIMIT 1), $1)`, ticket.Shard, ticket.Cores, ticket.Sealed)
}
