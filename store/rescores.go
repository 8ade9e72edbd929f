package store

import (
	"context"

	"graderd/internal/contest"
)

const rescoreColumns = `SELECT x.id, from_round, to_round, selection, x.state, x.created_at, x.why, x.reuse, x.to_amendment = x.id,
	x.state = ` + rescoreOpen + ` AND x.to_amendment NOT IN (x.id, (SELECT amendment FROM rounds WHERE name = x.to_round)), x.from_amendment, x.to_amendment, x.form, `

const selectUncounted = rescoreColumns + `0, 0, 0, 0, 0 FROM rescores x `

const selectRescores = rescoreColumns + `count(g.id), count(g.ended_at), count(*) FILTER (WHERE NOT g.late AND (g.state = ` + gradingParked + `
		OR g.unplanned AND g.ended_at IS NULL AND g.source IN (SELECT id FROM gradings WHERE ended_at IS NULL AND state = ` + gradingParked + `))),
	count(*) FILTER (WHERE g.state = ` + gradingCancelled + `), count(*) FILTER (WHERE g.late AND g.ended_at IS NULL)
	FROM rescores x LEFT JOIN gradings g ON g.rescore = x.id `

// Rescores lists re-scores, latest first.
func (s *Store) Rescores(ctx context.Context, page Page) (_ []contest.Rescore, err error) {
	defer doing(&err, "list the re-scores")
	return list[contest.Rescore](ctx, s.pool, selectRescores+`GROUP BY x.id ORDER BY x.id DESC OFFSET $1 LIMIT $2`, page.Offset, page.Limit)
}

// Rescore finds a re-score.
func (q Queries) Rescore(ctx context.Context, id int64) (_ contest.Rescore, err error) {
	defer doing(&err, "read re-score %d", id)
	rescore, err := one[contest.Rescore](ctx, q.db, selectRescores+`WHERE x.id = $1 GROUP BY x.id`, id)
	return rescore, found(err, "there is no re-score %d", id)
}

// RescoresInto lists a round's in the order in which they were applied, and then the others. They have no counts.
func (q Queries) RescoresInto(ctx context.Context, round string) (_ []contest.Rescore, err error) {
	defer doing(&err, "list the re-scores into round %.100q", round)
	return list[contest.Rescore](ctx, q.db, selectUncounted+`WHERE to_round = $1 ORDER BY applied_at, id`, round)
}

// OpenRescoresFrom lists those that take a round's submissions. They have no counts.
func (t Tx) OpenRescoresFrom(ctx context.Context, round string) ([]contest.Rescore, error) {
	return list[contest.Rescore](ctx, t.db, selectUncounted+`WHERE from_round = $1 AND state = `+rescoreOpen+` ORDER BY id`, round)
}

// NewRescoreID takes the next number.
func (t Tx) NewRescoreID(ctx context.Context) (int64, error) {
	return value[int64](ctx, t.db, `SELECT nextval(pg_get_serial_sequence('rescores', 'id'))`)
}

// AddRescore stores an open one.
func (t Tx) AddRescore(ctx context.Context, r contest.Rescore) error {
	return exec(ctx, t.db, `INSERT INTO rescores (id, from_round, to_round, selection, reuse, form, why, from_amendment, to_amendment, created_at)
		OVERRIDING SYSTEM VALUE VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, clock_timestamp())`,
		r.ID, r.From, r.To, r.Selection, r.Reuse, r.Form, r.Why, r.FromAmendment, r.ToAmendment)
}

// AddToRescore gives a re-score a grading for each source. It does not wait for those that have joined.
func (t Tx) AddToRescore(ctx context.Context, r contest.Rescore, sources []int64, joined bool) error {
	// Without its archive a grading cannot run, but its source's failure can be judged again.
	planned, err := values[int64](ctx, t.db, `WITH added AS (INSERT INTO gradings (submission, round, amendment, current, rescore, basis, source, unplanned, late)
			SELECT s.id, $3, $4, false, $2, $2, g.id, $5 OR s.storage = 'dropped', $6 FROM gradings g JOIN submissions s ON s.id = g.submission
			WHERE g.id = ANY ($1) ORDER BY s.submitted_at, g.id RETURNING id, unplanned)
		SELECT id FROM added WHERE NOT unplanned`, sources, r.ID, r.To, r.ToAmendment, r.Reuse, joined)
	if err != nil || len(planned) == 0 {
		return err
	}
	to, err := t.RoundVersion(ctx, r.To, r.ToAmendment)
	if err != nil {
		return err
	}
	return addShards(ctx, t.tx, to, to.Spans(), planned, nil)
}

// SetRescoreState also dates an applying or a revert.
func (t Tx) SetRescoreState(ctx context.Context, id int64, state contest.RescoreState) error {
	return exec(ctx, t.db, `UPDATE rescores SET state = $2, applied_at = CASE WHEN $2 = `+rescoreApplied+` THEN clock_timestamp() ELSE applied_at END,
		reverted_at = CASE WHEN $2 = `+rescoreReverted+` THEN clock_timestamp() END WHERE id = $1`, id, state)
}

// SetEffect keeps what applying a re-score did.
func (t Tx) SetEffect(ctx context.Context, id int64, effect any) error {
	return exec(ctx, t.db, `UPDATE rescores SET effect = $2 WHERE id = $1`, id, effect)
}

// Effect reads what SetEffect has kept, or nil.
func (q Queries) Effect(ctx context.Context, id int64) (_ []byte, err error) {
	defer doing(&err, "read what re-score %d did", id)
	return value[[]byte](ctx, q.db, `SELECT effect FROM rescores WHERE id = $1`, id)
}

// A Lift is a disqualification that applying a re-score has lifted.
type Lift struct{ Submission, Why string }

// NoteLifts keeps the reasons for which some submissions are disqualified, with their gradings in a re-score.
func (t Tx) NoteLifts(ctx context.Context, rescore int64, submissions []string) error {
	return exec(ctx, t.db, `UPDATE gradings g SET lifted = s.disqualification->>'why' FROM submissions s
		WHERE s.id = ANY ($2) AND g.submission = s.id AND g.rescore = $1`, rescore, submissions)
}

// Lifts lists those of a re-score, but for any submission that is disqualified again by itself.
func (t Tx) Lifts(ctx context.Context, rescore int64) ([]Lift, error) {
	return list[Lift](ctx, t.db, `SELECT s.id, g.lifted FROM gradings g JOIN submissions s ON s.id = g.submission
		WHERE g.rescore = $1 AND g.lifted IS NOT NULL AND (s.disqualification IS NULL OR (s.disqualification->'ban')::bool)`, rescore)
}
