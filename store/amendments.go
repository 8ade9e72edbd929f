package store

// An amendment is a re-score of a whole round that also changes the round. It starts with the gradings that have ended,
// and others join it as they end. Applying it waits only for the first, so a stream of submissions cannot hold it up.
//
// After any apply or revert, each current grading that is not under the round's present amendment gets a successor that is.

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/refuse"
)

// StartAmendment queues the gradings of a round with other rules or MLPs. The round must have been read under its present amendment.
// While it is open, starting the very same again returns its number.
func (s *Store) StartAmendment(ctx context.Context, act Act, amended contest.Round) (id int64, err error) {
	defer doing(&err, "amend round %q", amended.Name)
	changes := map[string]any{"rules": amended.Rules, "dataset": amended.Dataset, "public": amended.Public, "sealed": amended.Sealed}
	err = s.change(ctx, func(tx pgx.Tx) error {
		round, err := findRound(ctx, tx, amended.Name)
		if err = errors.Join(err, requireUpgrade(ctx, tx)); err != nil {
			return err
		}
		if round.Amendment != amended.Amendment {
			return refuse.AmendedMeanwhile(round.Name)
		}
		if id, err = openAmendment(ctx, tx, round.Name); err != nil {
			return err
		} else if id != 0 {
			_, err := value[bool](ctx, tx, `SELECT true FROM rescores WHERE id = $1 AND changes = $2`, id, changes)
			return found(err, refuse.AmendmentOpen(round.Name, id))
		}
		id, err = value[int64](ctx, tx, `INSERT INTO rescores (from_round, to_round, selection, changes, from_amendment, reuse, why)
			VALUES ($1, $1, '{}', $2, nullif($3, 0), true, $4) RETURNING id`, round.Name, changes, round.Amendment, act.Why)
		if err != nil {
			return err
		}
		if err := exec(ctx, tx, `UPDATE rescores SET to_amendment = id WHERE id = $1`, id); err != nil {
			return err
		}
		added, err := affected(ctx, tx, addToAmendment+`g.round = $2 ORDER BY s.submitted_at, g.id`, false, round.Name)
		if err != nil {
			return err
		}
		return act.record(ctx, tx, "round amend", fmt.Sprintf("%s: re-score %d, of %d submissions", round.Name, id, added))
	})
	return id, err
}

const isOpenAmendment = `x.changes IS NOT NULL AND x.state = ` + rescoreOpen

// openAmendment is 0 if the round has none.
func openAmendment(ctx context.Context, q querier, round string) (int64, error) {
	return value[int64](ctx, q, `SELECT coalesce((SELECT id FROM rescores x WHERE to_round = $1 AND `+isOpenAmendment+`), 0)`, round)
}

const addToAmendment = `INSERT INTO gradings (submission, round, rules, amendment, current, rescore, source, unplanned, late)
	SELECT s.id, g.round, x.changes->'rules', x.id, false, x.id, g.id, true, $1 FROM gradings g JOIN submissions s ON s.id = g.submission
	JOIN rescores x ON x.to_round = g.round AND ` + isOpenAmendment + `
	WHERE g.current AND g.state IN (` + gradingGraded + `, ` + gradingFailed + `) AND s.disqualification IS NULL AND s.withdrawal IS NULL AND `

// joinAmendment adds a grading that has just ended to its round's open amendment, if there is one.
func joinAmendment(ctx context.Context, tx pgx.Tx, grading int64) error {
	return exec(ctx, tx, addToAmendment+`g.id = $2`, true, grading)
}

// addSuccessors stops what is still running under another amendment than the round's. The successor reuses the shards that were done.
// Cancelled gradings get one only if they are named.
func addSuccessors(ctx context.Context, tx pgx.Tx, name string, cancelled ...int64) error {
	round, err := findRound(ctx, tx, name)
	if err != nil {
		return err
	}
	behind, err := values[int64](ctx, tx, `UPDATE gradings g SET current = false WHERE round = $1 AND current AND (id = ANY ($3) OR coalesce(amendment, 0) <> $2
		AND state <> `+gradingCancelled+` AND (SELECT coalesce(disqualification, withdrawal) FROM submissions WHERE id = g.submission) IS NULL) RETURNING id`, name, round.Amendment, cancelled)
	if err != nil || len(behind) == 0 {
		return err
	}
	// One that succeeded a grading under this very amendment gives the place back.
	restored, err := values[int64](ctx, tx, `WITH RECURSIVE line AS (SELECT replaced AS id FROM gradings WHERE id = ANY ($1) AND rescore IS NULL
			UNION ALL SELECT g.replaced FROM line JOIN gradings g USING (id) WHERE g.rescore IS NULL)
		UPDATE gradings SET current = true WHERE id IN (SELECT max(id) FROM line JOIN gradings USING (id)
			WHERE coalesce(amendment, 0) = $2 AND state IN (`+gradingGraded+`, `+gradingFailed+`) GROUP BY submission) RETURNING id`, behind, round.Amendment)
	if err != nil {
		return err
	}
	err = exec(ctx, tx, `INSERT INTO gradings (submission, round, rules, amendment, current, source, replaced, unplanned)
		SELECT submission, round, $2, nullif($3, 0), true, CASE WHEN unplanned THEN source ELSE id END, id, true FROM gradings
		WHERE id = ANY ($1) AND submission NOT IN (SELECT submission FROM gradings WHERE id = ANY ($4)) ORDER BY gradings.id`, behind, round.Rules, round.Amendment, restored)
	if err != nil {
		return err
	}
	if _, err = cancelGradings(ctx, tx, `id = ANY ($1)`, behind); err != nil {
		return err
	}
	return announce(ctx, tx, `g.id = ANY ($1)`, restored)
}

// Amendments lists those of a round that were ever applied, oldest first.
func (s *Store) Amendments(ctx context.Context, round string) (_ []contest.Amendment, err error) {
	defer doing(&err, "list the amendments of round %.100q", round)
	return list[contest.Amendment](ctx, s.pool, `SELECT x.id, `+roundAs(`x.from_amendment`)+`, `+roundAs(`x.id`)+`, x.why, x.applied_at, x.reverted_at
		FROM rescores x JOIN rounds r ON r.name = x.to_round WHERE r.name = $1 AND x.changes IS NOT NULL AND x.applied_at IS NOT NULL ORDER BY x.applied_at`, round)
}
