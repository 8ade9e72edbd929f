package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/refuse"
)

// A Selection picks submissions of a round. Every condition that is set must hold.
type Selection struct {
	IDs         []string   `json:"ids,omitempty"`
	Participant string     `json:"participant,omitempty"`
	Since       *time.Time `json:"since,omitempty"`
	Until       *time.Time `json:"until,omitempty"` // exclusive
	Best        bool       `json:"best,omitempty"`  // each participant's, as on the leaderboard
	Nominated   bool       `json:"nominated,omitempty"`
}

// A Rescore grades a round's submissions again.
type Rescore struct {
	ID        int64                `json:"id"`
	From      string               `json:"from"`
	To        string               `json:"to"`
	Selection Selection            `json:"selection"`
	State     contest.RescoreState `json:"state"`
	CreatedAt time.Time            `json:"created_at"`

	Why       string `json:"why"`
	Reuse     bool   `json:"reuse"`
	Amendment bool   `json:"amendment"`

	// Counts of its gradings.
	Total     int `json:"total"`
	Ended     int `json:"ended"`
	Parked    int `json:"parked"`    // or waiting for a live grading that is
	Cancelled int `json:"cancelled"` // these have ended
	Late      int `json:"late"`      // those that joined an amendment and have not ended; it does not wait for them
}

// Finished reports whether there is nothing left to wait for.
func (r Rescore) Finished() bool { return r.Ended+r.Late == r.Total }

// Ready reports whether the re-score can be applied, and would then change anything.
func (r Rescore) Ready() bool {
	return r.State == contest.RescoreOpen && r.Finished() && !r.empty()
}

// An amendment changes its round, even with no grading.
func (r Rescore) empty() bool { return r.Cancelled == r.Total && !r.Amendment }

const selectRescores = `SELECT x.id, from_round, to_round, selection, x.state, x.created_at, x.why, x.reuse, x.changes IS NOT NULL,
	count(g.id), count(g.ended_at), count(*) FILTER (WHERE NOT g.late AND (g.state = ` + gradingParked + `
		OR g.unplanned AND g.ended_at IS NULL AND g.source IN (SELECT id FROM gradings WHERE ended_at IS NULL AND state = ` + gradingParked + `))),
	count(*) FILTER (WHERE g.state = ` + gradingCancelled + `), count(*) FILTER (WHERE g.late AND g.ended_at IS NULL)
	FROM rescores x LEFT JOIN gradings g ON g.rescore = x.id `

// Rescores lists re-scores, latest first.
func (s *Store) Rescores(ctx context.Context, page Page) (_ []Rescore, err error) {
	defer doing(&err, "list the re-scores")
	return list[Rescore](ctx, s.pool, selectRescores+`GROUP BY x.id ORDER BY x.id DESC OFFSET $1 LIMIT $2`, page.Offset, page.Limit)
}

// Rescore finds a re-score.
func (s *Store) Rescore(ctx context.Context, id int64) (_ Rescore, err error) {
	defer doing(&err, "read re-score %d", id)
	return findRescore(ctx, s.pool, id)
}

func findRescore(ctx context.Context, q querier, id int64) (Rescore, error) {
	rescore, err := one[Rescore](ctx, q, selectRescores+`WHERE x.id = $1 GROUP BY x.id`, id)
	return rescore, found(err, refuse.NoRescore(id))
}

// A RescoreOrder says what to re-score, and how.
type RescoreOrder struct {
	From, To  string
	Selection Selection
	// Reuse judges stored runs again wherever the target round cannot have altered them.
	Reuse bool
	// Form, if set, makes the same order a second time return the first one's number.
	Form string
}

// OrderRescore queues new gradings, which nobody but admins can see before ApplyRescore.
func (s *Store) OrderRescore(ctx context.Context, act Act, o RescoreOrder) (id int64, err error) {
	from, to, selection := o.From, o.To, o.Selection
	defer doing(&err, "start a re-score of round %q", from)
	if len(selection.IDs) == 0 {
		selection.IDs = nil // to SQL, an empty list would match nothing
	}
	err = s.change(ctx, func(tx pgx.Tx) error {
		for _, name := range []string{from, to} {
			if _, err := findRound(ctx, tx, name); err != nil {
				return err
			}
		}
		id, err = value[int64](ctx, tx, `SELECT id FROM rescores WHERE $5 <> '' AND (from_round, to_round, selection, reuse, form) = ($1, $2, $3, $4, $5)
			AND state = `+rescoreOpen, from, to, selection, o.Reuse, o.Form)
		if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		missing, err := values[string](ctx, tx, `SELECT unnest($1::text[]) EXCEPT SELECT submission FROM gradings WHERE round = $2 AND current`, selection.IDs, from)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			return refuse.NotInRound(from, missing[0])
		}
		if gone, err := values[string](ctx, tx, `SELECT id FROM submissions WHERE id = ANY ($1) AND withdrawal IS NOT NULL`, selection.IDs); len(gone) > 0 {
			return refuse.Withdrawn(gone[0])
		} else if err != nil {
			return err
		}
		id, err = value[int64](ctx, tx, `INSERT INTO rescores (from_round, to_round, selection, reuse, form, why, from_amendment, to_amendment)
			SELECT $1, $2, $3, $4, $5, $6, (SELECT amendment FROM rounds WHERE name = $1), (SELECT amendment FROM rounds WHERE name = $2) RETURNING id`,
			from, to, selection, o.Reuse, o.Form, act.Why)
		if err != nil {
			return err
		}
		added, err := addToRescore(ctx, tx, Rescore{ID: id, From: from, To: to, Selection: selection, Reuse: o.Reuse})
		if err != nil {
			return err
		}
		if added == 0 {
			return refuse.NothingSelected(from)
		}
		return act.record(ctx, tx, "rescore start", fmt.Sprintf("%d: %d submissions from %s to %s", id, added, from, to))
	})
	return id, err
}

// addToRescore leaves out what an admin has cancelled or disqualified, unless it is named, and what was withdrawn.
func addToRescore(ctx context.Context, tx pgx.Tx, r Rescore) (int, error) {
	to, err := value[contest.Round](ctx, tx, `SELECT `+roundAs(`x.to_amendment`)+` FROM rescores x JOIN rounds r ON r.name = x.to_round WHERE x.id = $1`, r.ID)
	if err != nil {
		return 0, err
	}
	pick := r.Selection
	var nominated []string
	if pick.Nominated {
		nominees, err := findNominees(ctx, tx, r.From, "")
		if err != nil {
			return 0, err
		}
		for _, nominee := range nominees {
			nominated = append(nominated, nominee.Submission)
		}
	}
	gradings, err := values[int64](ctx, tx, `INSERT INTO gradings (submission, round, rules, amendment, current, rescore, source, unplanned)
		SELECT s.id, $3, $9, nullif($10, 0), false, $1, g.id, $11 FROM gradings g JOIN submissions s ON s.id = g.submission
		WHERE g.round = $2 AND g.current AND coalesce(s.id = ANY ($4), g.state <> `+gradingCancelled+` AND s.disqualification IS NULL) AND $5 IN ('', s.participant)
			AND s.withdrawal IS NULL AND s.participant NOT IN (SELECT participant FROM bans)
		AND s.submitted_at >= coalesce($6::timestamptz, '-infinity') AND s.submitted_at < coalesce($7::timestamptz, 'infinity')
		AND (NOT $8 OR g.id IN (SELECT grading FROM standings WHERE round = $2)) AND (NOT $12 OR s.id = ANY ($13))
		ORDER BY s.submitted_at, g.id RETURNING id`, r.ID, r.From, r.To, pick.IDs, pick.Participant, pick.Since, pick.Until, pick.Best,
		to.Rules, to.Amendment, r.Reuse, pick.Nominated, nominated)
	if err != nil || r.Reuse {
		return len(gradings), err
	}
	return len(gradings), addShards(ctx, tx, to, to.Spans(), gradings, nil)
}

// joinOpenRescores adds a new submission to the open re-scores that would have picked it. Within
// one round there is no need: its live grading is as new as the re-score's. An unsealed round takes nothing new.
func joinOpenRescores(ctx context.Context, tx pgx.Tx, sub contest.Submission) error {
	open, err := list[struct {
		ID        int64
		To        string
		Selection Selection
		Reuse     bool
	}](ctx, tx, `SELECT id, to_round, selection, reuse FROM rescores
		WHERE state = `+rescoreOpen+` AND from_round = $1 AND to_round <> $1 AND NOT selection ?| '{ids, best, nominated}'
		AND NOT (SELECT unsealed FROM rounds WHERE name = to_round)`, sub.Round)
	for _, r := range open {
		r.Selection.IDs = []string{sub.ID}
		if _, err := addToRescore(ctx, tx, Rescore{ID: r.ID, From: sub.Round, To: r.To, Selection: r.Selection, Reuse: r.Reuse}); err != nil {
			return err
		}
	}
	return err
}
