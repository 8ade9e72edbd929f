package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// A Selection picks submissions of a round. Every condition that is set must hold.
type Selection struct {
	IDs         []string   `json:"ids,omitempty"`
	Participant string     `json:"participant,omitempty"`
	Since       *time.Time `json:"since,omitempty"`
	Until       *time.Time `json:"until,omitempty"` // exclusive
	Best        bool       `json:"best,omitempty"`  // each participant's, as on the leaderboard
}

// A Rescore grades a round's submissions again. Its State is open, applied, cancelled or reverted.
type Rescore struct {
	ID        int64     `json:"id"`
	From      string    `json:"from"`
	To        string    `json:"to"`
	Selection Selection `json:"selection"`
	State     string    `json:"state"`
	CreatedAt time.Time `json:"created_at"`

	// Counts of its gradings.
	Total  int `json:"total"`
	Ended  int `json:"ended"`
	Parked int `json:"parked"`
}

// Ready reports whether the re-score can be applied.
func (r Rescore) Ready() bool { return r.State == "open" && r.Ended == r.Total }

const selectRescores = `SELECT x.id, from_round, to_round, selection, x.state, x.created_at,
	count(g.id), count(g.ended_at), count(*) FILTER (WHERE g.state = 'parked')
	FROM rescores x LEFT JOIN gradings g ON g.rescore = x.id `

// Rescores lists re-scores, latest first.
func (s *Store) Rescores(ctx context.Context, page Page) ([]Rescore, error) {
	return list[Rescore](ctx, s.pool, selectRescores+`GROUP BY x.id ORDER BY x.id DESC OFFSET $1 LIMIT $2`, page.Offset, page.Limit)
}

// Rescore finds a re-score.
func (s *Store) Rescore(ctx context.Context, id int64) (Rescore, error) {
	return findRescore(ctx, s.pool, id)
}

func findRescore(ctx context.Context, q querier, id int64) (Rescore, error) {
	rows, _ := q.Query(ctx, selectRescores+`WHERE x.id = $1 GROUP BY x.id`, id)
	rescore, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Rescore])
	return rescore, found(err, "there is no re-score %d", id)
}

// StartRescore queues new gradings, which nobody but admins can see before ApplyRescore.
func (s *Store) StartRescore(ctx context.Context, act Act, from, to string, selection Selection) (id int64, err error) {
	selection.Participant = contest.CleanText(selection.Participant)
	for i := range selection.IDs {
		selection.IDs[i] = contest.CleanText(selection.IDs[i])
	}
	err = s.change(ctx, func(tx pgx.Tx) error {
		for _, name := range []string{from, to} {
			if _, err := findRound(ctx, tx, name); err != nil {
				return err
			}
		}
		missing, err := values[string](ctx, tx, `SELECT unnest($1::text[]) EXCEPT SELECT submission FROM gradings WHERE round = $2 AND current`, selection.IDs, from)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			return refuse(ErrNotFound, "round %q has no submission %.100q", from, missing[0])
		}
		id, err = value[int64](ctx, tx, `INSERT INTO rescores (from_round, to_round, selection) VALUES ($1, $2, $3) RETURNING id`, from, to, selection)
		if err != nil {
			return err
		}
		added, err := addToRescore(ctx, tx, Rescore{ID: id, From: from, To: to, Selection: selection})
		if err != nil {
			return err
		}
		if added == 0 {
			return refuse(ErrNotFound, "no submission of round %q matches", from)
		}
		return act.record(ctx, tx, "rescore start", fmt.Sprintf("%d: %d submissions from %s to %s", id, added, from, to))
	})
	return id, err
}

// addToRescore leaves out what an admin has cancelled, unless it is named.
func addToRescore(ctx context.Context, tx pgx.Tx, r Rescore) (int, error) {
	pick := r.Selection
	gradings, err := values[int64](ctx, tx, `INSERT INTO gradings (submission, round, rules, current, rescore, source)
		SELECT s.id, $3, (SELECT rules FROM rounds WHERE name = $3), false, $1, g.id FROM gradings g JOIN submissions s ON s.id = g.submission
		WHERE g.round = $2 AND g.current AND coalesce(s.id = ANY ($4), g.state <> 'cancelled') AND $5 IN ('', s.participant)
		AND s.submitted_at >= coalesce($6::timestamptz, '-infinity') AND s.submitted_at < coalesce($7::timestamptz, 'infinity')
		AND (NOT $8 OR g.id IN (SELECT grading FROM standings WHERE round = $2))
		ORDER BY s.submitted_at RETURNING id`, r.ID, r.From, r.To, pick.IDs, pick.Participant, pick.Since, pick.Until, pick.Best)
	if err != nil {
		return 0, err
	}
	return len(gradings), addShards(ctx, tx, r.To, gradings, nil)
}

// joinOpenRescores adds a new submission to the open re-scores that would have picked it. Within
// one round there is no need: its live grading is as new as the re-score's.
func joinOpenRescores(ctx context.Context, tx pgx.Tx, sub contest.Submission) error {
	open, err := list[struct {
		ID        int64
		To        string
		Selection Selection
	}](ctx, tx, `SELECT id, to_round, selection FROM rescores
		WHERE state = 'open' AND from_round = $1 AND to_round <> $1 AND NOT selection ?| '{ids, best}'`, sub.Round)
	for _, r := range open {
		r.Selection.IDs = []string{sub.ID}
		if _, err := addToRescore(ctx, tx, Rescore{ID: r.ID, From: sub.Round, To: r.To, Selection: r.Selection}); err != nil {
			return err
		}
	}
	return err
}

// conclude moves a re-score from one state to another, along with what fn does.
func (s *Store) conclude(ctx context.Context, act Act, id int64, action, from, to string, fn func(pgx.Tx, Rescore) error) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		rescore, err := findRescore(ctx, tx, id)
		if err != nil || rescore.State == to { // so that a command whose answer was lost can be repeated
			return err
		}
		if rescore.State != from {
			return refuse(ErrConflict, "re-score %d is %s; only one that is %s can be %s", id, rescore.State, from, to)
		}
		if err := fn(tx, rescore); err != nil {
			return err
		}
		if err := exec(ctx, tx, `UPDATE rescores SET state = $2 WHERE id = $1`, id, to); err != nil {
			return err
		}
		return act.record(ctx, tx, "rescore "+action, id)
	})
}

// ApplyRescore makes a finished re-score's gradings current in its target round, but for any that were cancelled.
func (s *Store) ApplyRescore(ctx context.Context, act Act, id int64) error {
	return s.conclude(ctx, act, id, "apply", "open", "applied", func(tx pgx.Tx, r Rescore) error {
		if !r.Ready() {
			return refuse(ErrConflict, "%d of the re-score's %d gradings have not ended, and %d of those are parked; wait for them, or retry or cancel them",
				r.Total-r.Ended, r.Total, r.Parked)
		}
		return swapCurrent(ctx, tx, r, `g.rescore = $1`,
			`UPDATE gradings g SET replaced = (SELECT id FROM gradings WHERE submission = g.submission AND round = g.round AND current)
				WHERE rescore = $1 AND state <> 'cancelled'`,
			`UPDATE gradings SET current = false WHERE id IN (SELECT replaced FROM gradings WHERE rescore = $1)`,
			`UPDATE gradings SET current = true WHERE rescore = $1 AND state <> 'cancelled'`)
	})
}

// RevertRescore makes current again what applying a re-score replaced.
func (s *Store) RevertRescore(ctx context.Context, act Act, id int64) error {
	return s.conclude(ctx, act, id, "revert", "applied", "reverted", func(tx pgx.Tx, r Rescore) error {
		later, err := value[int64](ctx, tx, `SELECT x.id FROM gradings mine JOIN gradings g ON g.replaced = mine.id JOIN rescores x ON x.id = g.rescore
			WHERE mine.rescore = $1 AND x.state = 'applied' LIMIT 1`, id)
		if err == nil {
			return refuse(ErrConflict, "re-score %d has since replaced some of these gradings; revert that one first", later)
		}
		if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		const replaced = `id IN (SELECT replaced FROM gradings WHERE rescore = $1)`
		return swapCurrent(ctx, tx, r, `g.`+replaced,
			`UPDATE gradings SET current = false WHERE rescore = $1`,
			`UPDATE gradings SET current = true WHERE `+replaced)
	})
}

// swapCurrent runs statements that take the re-score's id, and announces the gradings that they made current.
func swapCurrent(ctx context.Context, tx pgx.Tx, r Rescore, nowCurrent string, statements ...string) error {
	for _, statement := range statements {
		if err := exec(ctx, tx, statement, r.ID); err != nil {
			return err
		}
	}
	if err := rebuildStandings(ctx, tx, r.To); err != nil {
		return err
	}
	return announce(ctx, tx, nowCurrent, r.ID)
}

// CancelRescore stops an open re-score. What it has graded is kept, unseen.
func (s *Store) CancelRescore(ctx context.Context, act Act, id int64) error {
	return s.conclude(ctx, act, id, "cancel", "open", "cancelled", func(tx pgx.Tx, _ Rescore) error {
		_, err := cancelGradings(ctx, tx, `rescore = $1`, id)
		return err
	})
}
