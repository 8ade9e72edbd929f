package store

// A trial's one grading is never current, which keeps it out of rankings, events and re-scores. Its shards have negative turns.

import (
	"context"
	"slices"
	"time"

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
	}](ctx, tx, `SELECT cores, trial_credit, (SELECT count(*) FROM shards WHERE state = `+shardOffered+` AND cores = lanes.cores AND turn < 0)
		FROM lanes WHERE (SELECT turn `+ready+`lanes.cores ORDER BY turn LIMIT 1) IS NOT NULL`)
	if len(lanes) == 0 {
		return err
	}
	others, err := findLanes(ctx, tx)
	othersWait := slices.ContainsFunc(others, func(l lane) bool { return l.Offered > 0 && hosts.VieWithTrials(l.Cores, l.Sealed) })
	for _, l := range lanes {
		more, credit := schedule.TrialsDue(l.Credit, hosts.Slots(l.Cores, false), l.Offered, othersWait)
		if more == 0 || err != nil {
			continue
		}
		err = exec(ctx, tx, `WITH offered AS (UPDATE shards SET state = `+shardOffered+` WHERE id = ANY (ARRAY(SELECT id `+ready+`$1 ORDER BY turn, followed, id LIMIT $2)) RETURNING id),
			paid AS (UPDATE lanes SET trial_credit = greatest(0, $3 - $4 * (SELECT count(*) FROM offered)) WHERE cores = $1)
			SELECT pg_notify('graderd', '')`, l.Cores, more, credit, schedule.TrialPrice)
	}
	return err
}

// DeleteOldTrials deletes a participant's trials that have no archive any more, but for so many latest and those since a time.
func (t Tx) DeleteOldTrials(ctx context.Context, participant string, keep int, since time.Time) error {
	old, err := values[string](ctx, t.db, `SELECT id FROM (SELECT * FROM submissions WHERE participant = $1 AND trial ORDER BY submitted_at DESC OFFSET $2) s
		WHERE storage = 'dropped' AND submitted_at < $3`, participant, keep, since)
	if err != nil || len(old) == 0 {
		return err
	}
	return deleteSubmissions(ctx, t.tx, old)
}
