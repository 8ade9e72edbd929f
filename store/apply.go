package store

// A submission has one current grading in a round. Applying a re-score moves that mark to the new gradings,
// and each notes which one it replaced. Reverting moves the mark back. No result is changed or deleted.

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/refuse"
)

// conclude moves a re-score from one state to another, along with what fn does.
func (s *Store) conclude(ctx context.Context, act Act, id int64, action string, from, to contest.RescoreState, fn func(pgx.Tx, Rescore) error) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		rescore, err := findRescore(ctx, tx, id)
		state := rescore.State
		if err != nil || state == to { // so that a command whose answer was lost can be repeated
			return err
		}
		if state != from {
			return refuse.WrongState(id, state, from, to)
		}
		if err := fn(tx, rescore); err != nil {
			return err
		}
		if err := exec(ctx, tx, `UPDATE rescores SET state = $2, applied_at = CASE WHEN $2 = `+rescoreApplied+` THEN now() ELSE applied_at END,
			reverted_at = CASE WHEN $2 = `+rescoreReverted+` THEN now() END WHERE id = $1`, id, to); err != nil {
			return err
		}
		return act.record(ctx, tx, "rescore "+action, id)
	})
}

// ApplyRescore makes a finished re-score's gradings current in its target round, but for any that were cancelled.
func (s *Store) ApplyRescore(ctx context.Context, act Act, id int64) (err error) {
	defer doing(&err, "apply re-score %d", id)
	return s.conclude(ctx, act, id, "apply", contest.RescoreOpen, contest.RescoreApplied, func(tx pgx.Tx, r Rescore) error {
		if !r.Finished() {
			return refuse.Unfinished(r.Total-r.Ended-r.Late, r.Total, r.Parked)
		}
		if err := liftDisqualifications(ctx, tx, act, r); err != nil {
			return err
		}
		return swapCurrent(ctx, tx, r, `g.rescore = $1`,
			`UPDATE rounds r SET amendment = x.id FROM rescores x WHERE x.id = $1 AND x.changes IS NOT NULL AND r.name = x.to_round`,
			`UPDATE gradings g SET replaced = (SELECT id FROM gradings WHERE submission = g.submission AND round = g.round AND current)
				WHERE rescore = $1 AND state <> `+gradingCancelled,
			`UPDATE gradings SET current = false WHERE id IN (SELECT replaced FROM gradings WHERE rescore = $1)`,
			`UPDATE gradings SET current = true WHERE rescore = $1 AND state <> `+gradingCancelled)
	})
}

// lineage is the gradings of re-score $1, and their successors.
const lineage = `(WITH RECURSIVE line AS (SELECT id FROM gradings WHERE rescore = $1
	UNION ALL SELECT g.id FROM gradings g JOIN line ON g.replaced = line.id AND g.rescore IS NULL) SELECT id FROM line)`

// RevertRescore makes current again what applying a re-score replaced.
func (s *Store) RevertRescore(ctx context.Context, act Act, id int64) (err error) {
	defer doing(&err, "revert re-score %d", id)
	return s.conclude(ctx, act, id, "revert", contest.RescoreApplied, contest.RescoreReverted, func(tx pgx.Tx, r Rescore) error {
		later, err := value[int64](ctx, tx, `SELECT id FROM rescores x WHERE state = `+rescoreApplied+` AND (changes IS NOT NULL AND from_amendment = $1
			OR id IN (SELECT rescore FROM gradings WHERE replaced = ANY (ARRAY`+lineage+`))) ORDER BY id DESC LIMIT 1`, id)
		if err == nil {
			return refuse.Replaced(later)
		}
		if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		if err := restoreDisqualifications(ctx, tx, act, r); err != nil {
			return err
		}
		const replaced = `id IN (SELECT replaced FROM gradings WHERE rescore = $1)`
		err = swapCurrent(ctx, tx, r, `g.`+replaced,
			`UPDATE rounds r SET amendment = x.from_amendment FROM rescores x WHERE x.id = $1 AND x.changes IS NOT NULL AND r.name = x.to_round`,
			`UPDATE gradings SET current = false WHERE id = ANY (ARRAY`+lineage+`)`,
			`UPDATE gradings SET current = true WHERE `+replaced)
		if err == nil {
			_, err = cancelGradings(ctx, tx, `id = ANY (ARRAY`+lineage+`)`, id)
		}
		return err
	})
}

// swapCurrent runs statements that take the re-score's id, and announces the gradings that they made current.
func swapCurrent(ctx context.Context, tx pgx.Tx, r Rescore, nowCurrent string, statements ...string) error {
	// An open amendment rests on the gradings that are current.
	if open, err := openAmendment(ctx, tx, r.To); err != nil || open != 0 && open != r.ID {
		return cmp.Or(err, refuse.AmendmentOpen(r.To, open))
	}
	for _, statement := range statements {
		if err := exec(ctx, tx, statement, r.ID); err != nil {
			return err
		}
	}
	if err := addSuccessors(ctx, tx, r.To); err != nil {
		return err
	}
	if err := rebuildStandings(ctx, tx, r.To); err != nil {
		return err
	}
	return announce(ctx, tx, nowCurrent, r.ID)
}

// CancelRescore stops an open re-score. What it has graded is kept, unseen.
func (s *Store) CancelRescore(ctx context.Context, act Act, id int64) (err error) {
	defer doing(&err, "cancel re-score %d", id)
	return s.conclude(ctx, act, id, "cancel", contest.RescoreOpen, contest.RescoreCancelled, func(tx pgx.Tx, _ Rescore) error {
		_, err := cancelGradings(ctx, tx, `rescore = $1`, id)
		return err
	})
}
