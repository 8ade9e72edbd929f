package store

import (
	"context"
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
func (r Rescore) Ready() bool {
	return contest.RescoreState(r.State) == contest.RescoreOpen && r.Ended == r.Total
}

const selectRescores = `SELECT x.id, from_round, to_round, selection, x.state, x.created_at,
	count(g.id), count(g.ended_at), count(*) FILTER (WHERE g.state = ` + gradingParked + `)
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

// StartRescore queues new gradings, which nobody but admins can see before ApplyRescore.
func (s *Store) StartRescore(ctx context.Context, act Act, from, to string, selection Selection) (id int64, err error) {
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
		missing, err := values[string](ctx, tx, `SELECT unnest($1::text[]) EXCEPT SELECT submission FROM gradings WHERE round = $2 AND current`, selection.IDs, from)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			return refuse.NotInRound(from, missing[0])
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
			return refuse.NothingSelected(from)
		}
		return act.record(ctx, tx, "rescore start", fmt.Sprintf("%d: %d submissions from %s to %s", id, added, from, to))
	})
	return id, err
}

// addToRescore leaves out what an admin has cancelled or disqualified, unless it is named.
func addToRescore(ctx context.Context, tx pgx.Tx, r Rescore) (int, error) {
	to, err := findRound(ctx, tx, r.To)
	if err != nil {
		return 0, err
	}
	pick := r.Selection
	gradings, err := values[int64](ctx, tx, `INSERT INTO gradings (submission, round, rules, current, rescore, source)
		SELECT s.id, $3, (SELECT rules FROM rounds WHERE name = $3), false, $1, g.id FROM gradings g JOIN submissions s ON s.id = g.submission
		WHERE g.round = $2 AND g.current AND coalesce(s.id = ANY ($4), g.state <> `+gradingCancelled+` AND s.disqualification IS NULL) AND $5 IN ('', s.participant)
		AND s.submitted_at >= coalesce($6::timestamptz, '-infinity') AND s.submitted_at < coalesce($7::timestamptz, 'infinity')
		AND (NOT $8 OR g.id IN (SELECT grading FROM standings WHERE round = $2))
		ORDER BY s.submitted_at, g.id RETURNING id`, r.ID, r.From, r.To, pick.IDs, pick.Participant, pick.Since, pick.Until, pick.Best)
	if err != nil {
		return 0, err
	}
	return len(gradings), addShards(ctx, tx, to, gradings, nil)
}

// joinOpenRescores adds a new submission to the open re-scores that would have picked it. Within
// one round there is no need: its live grading is as new as the re-score's. An unsealed round takes nothing new.
func joinOpenRescores(ctx context.Context, tx pgx.Tx, sub contest.Submission) error {
	open, err := list[struct {
		ID        int64
		To        string
		Selection Selection
	}](ctx, tx, `SELECT id, to_round, selection FROM rescores
		WHERE state = `+rescoreOpen+` AND from_round = $1 AND to_round <> $1 AND NOT selection ?| '{ids, best}'
		AND NOT (SELECT unsealed FROM rounds WHERE name = to_round)`, sub.Round)
	for _, r := range open {
		r.Selection.IDs = []string{sub.ID}
		if _, err := addToRescore(ctx, tx, Rescore{ID: r.ID, From: sub.Round, To: r.To, Selection: r.Selection}); err != nil {
			return err
		}
	}
	return err
}
