package store

// A grading that may reuse the runs of its source starts out unplanned, with no shards. A host reads those runs,
// judges them again, and commits a plan. The shards that it reuses are done at once, and the others wait like any.

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"graderd/internal/contest"
)

// An Unplanned is a grading whose source has ended.
type Unplanned struct {
	Grading, Source int64
	From, To        contest.Round
	Failure         *contest.Failure // the source's
}

// Unplanned lists the next gradings to plan, oldest first.
func (s *Store) Unplanned(ctx context.Context, limit int) (_ []Unplanned, err error) {
	defer doing(&err, "find gradings to judge again")
	round := func(g string) string {
		return `(SELECT ` + roundAs(g+`.amendment`) + ` FROM rounds r WHERE name = ` + g + `.round)`
	}
	return list[Unplanned](ctx, s.pool, `SELECT g.id, old.id, `+round(`old`)+`, `+round(`g`)+`, old.failure
		FROM (SELECT * FROM gradings g WHERE unplanned AND ended_at IS NULL AND (SELECT ended_at FROM gradings WHERE id = g.source) IS NOT NULL
			ORDER BY id LIMIT $1) g JOIN gradings old ON old.id = g.source ORDER BY g.id`, limit)
}

// Wanted says which predictions Runs reads. Those of failed MLPs come with each, unless they were dropped.
type Wanted int

// Publishing needs the final layer alone, which is kept when a prediction is dropped.
const (
	FailedPredictions Wanted = iota
	AllPredictions
	FinalLayers // as the end of each prediction
)

// Runs reads the outcome of each shard that a grading has done, by its first position.
func (s *Store) Runs(ctx context.Context, grading int64, wanted Wanted) (shards map[int]contest.StoredOutcome, err error) {
	defer doing(&err, "read the runs of grading %d", grading)
	err = s.snapshot(ctx, func(tx pgx.Tx) error {
		shards, err = findRuns(ctx, tx, grading, wanted)
		return err
	})
	return shards, err
}

func findRuns(ctx context.Context, tx pgx.Tx, grading int64, wanted Wanted) (map[int]contest.StoredOutcome, error) {
	shards := map[int]contest.StoredOutcome{}
	done, err := list[struct {
		First   int
		Host    string
		Outcome contest.Outcome
	}](ctx, tx, `SELECT h.first, a.host, a.detail - 'discarded' FROM shards h JOIN attempts a ON a.shard = h.id AND a.number = h.attempt
		WHERE h.grading = $1 AND a.ending = `+attemptDone+` ORDER BY h.first`, grading)
	if err != nil {
		return nil, err
	}
	rows := query(ctx, tx, `SELECT detail, coalesce(encode(prediction, 'hex'), ''),
		(SELECT coalesce(data, CASE WHEN $3 THEN final_layer END) FROM predictions WHERE sha256 = prediction AND ($2 OR reason <> $4))
		FROM results WHERE grading = $1 ORDER BY position`, grading, wanted != FailedPredictions, wanted == FinalLayers, contest.OK)
	results, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (r contest.Result, err error) {
		var sum string
		var data pgtype.DriverBytes
		err = row.Scan(&r, &sum, &data)
		r.Prediction, r.Measurement.Prediction = sum, contest.Floats(data)
		return r, err
	})
	for i, shard := range done {
		for len(results) > 0 && (i+1 == len(done) || results[0].Position < done[i+1].First) {
			shard.Outcome.Results, results = append(shard.Outcome.Results, results[0]), results[1:]
		}
		shards[shard.First] = contest.StoredOutcome{Outcome: shard.Outcome, Host: shard.Host}
	}
	return shards, err
}

// A Planned is an Unplanned and what has been made of it.
type Planned struct {
	Unplanned
	Plan contest.Plan
	// Fault is why it has no plan. Its shards are then parked, and run in full when an admin retries them.
	Fault string
}

// CommitPlan passes over a grading that has meanwhile been cancelled, or planned by another host.
func (t Tx) CommitPlan(ctx context.Context, p Planned) (committed bool, err error) {
	reused := 0
	for _, span := range p.To.Spans() {
		if _, has := p.Plan.Reused[span.First]; has || p.Plan.Failure != nil {
			reused += span.Count
		}
	}
	// A grading that has taken the place of a live one keeps that one's turn.
	turns, err := values[*int64](ctx, t.tx, `UPDATE gradings g SET unplanned = false, reused = $2 WHERE id = $1 AND unplanned AND ended_at IS NULL
		RETURNING (SELECT max(turn) FROM shards WHERE grading = g.source AND state = `+shardCancelled+` AND g.current)`, p.Grading, reused)
	if err != nil || len(turns) == 0 {
		return false, err
	}
	if err := addShards(ctx, t.tx, p.To, p.To.Spans(), []int64{p.Grading}, turns[0]); err != nil {
		return false, err
	}
	var batch pgx.Batch
	if p.Fault != "" {
		batch.Queue(`UPDATE shards SET state = `+shardParked+`, cause = $2 WHERE grading = $1`, p.Grading, contest.CleanText(p.Fault))
	}
	for first, outcome := range p.Plan.Reused {
		queueResults(&batch, p.Grading, outcome.Results, true)
		outcome.Results = nil
		batch.Queue(`WITH done AS (UPDATE shards SET state = `+shardDone+`, reused = true, attempt = 1, progress = count WHERE grading = $1 AND first = $2 RETURNING id)
			INSERT INTO attempts SELECT id, 1, $3, now(), now(), `+attemptDone+`, $4, $5 FROM done`,
			p.Grading, first, outcome.Host, fmt.Sprint("judged again from grading ", p.Source), outcome.Outcome)
	}
	if err := t.tx.SendBatch(ctx, &batch).Close(); err != nil {
		return false, err
	}
	if p.Plan.Failure != nil {
		return true, failGrading(ctx, t.tx, p.Grading, p.Plan.Failure, false)
	}
	return true, settle(ctx, t.tx, p.Grading, true)
}
