package store

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/refuse"
)

// A Ban keeps a participant from submitting, and all their submissions off the leaderboards.
type Ban struct {
	Participant string    `json:"participant"`
	Why         string    `json:"why"`
	At          time.Time `json:"at"`
}

func requireParticipant(ctx context.Context, q querier, name string) error {
	_, err := value[bool](ctx, q, `SELECT true FROM submissions WHERE participant = $1 UNION ALL SELECT true FROM tokens WHERE name = $1 AND role = $2 LIMIT 1`, name, Participant)
	return found(err, refuse.NoParticipant(name))
}

// Ban disqualifies a participant's submissions with the Act's reason, and refuses further ones.
func (s *Store) Ban(ctx context.Context, act Act, participant string) (err error) {
	defer doing(&err, "ban %q", participant)
	return s.change(ctx, func(tx pgx.Tx) error {
		if err := cmp.Or(requireParticipant(ctx, tx, participant), requireUpgrade(ctx, tx)); err != nil {
			return err
		}
		if err := exec(ctx, tx, `INSERT INTO bans VALUES ($1, $2) ON CONFLICT (participant) DO UPDATE SET why = $2`, participant, act.Why); err != nil {
			return err
		}
		_, err := disqualifyWhere(ctx, tx, contest.Disqualification{Why: act.Why, Ban: true},
			`participant = $2 AND coalesce(disqualification ? 'ban', true) AND (disqualification IS NOT NULL
				OR id IN (SELECT submission FROM gradings WHERE state <> `+gradingCancelled+`))`, participant)
		if err != nil {
			return err
		}
		return act.record(ctx, tx, "ban", participant)
	})
}

// Unban lifts a ban, and restores the submissions that it disqualified.
func (s *Store) Unban(ctx context.Context, act Act, participant string) (err error) {
	defer doing(&err, "lift the ban of %q", participant)
	return s.change(ctx, func(tx pgx.Tx) error {
		if _, err := value[bool](ctx, tx, `DELETE FROM bans WHERE participant = $1 RETURNING true`, participant); err != nil {
			return found(err, refuse.NotBanned(participant))
		}
		ids, err := values[string](ctx, tx, `UPDATE submissions SET disqualification = NULL WHERE participant = $1 AND disqualification ? 'ban' RETURNING id`, participant)
		if err == nil {
			err = putBack(ctx, tx, ids)
		}
		if err != nil {
			return err
		}
		return act.record(ctx, tx, "unban", participant)
	})
}

// Bans lists who is banned, latest first.
func (s *Store) Bans(ctx context.Context) (_ []Ban, err error) {
	defer doing(&err, "list the bans")
	return list[Ban](ctx, s.pool, `SELECT participant, why, at FROM bans ORDER BY at DESC`)
}

// These take the ids of the submissions that are erased.
var erasing = func() []string {
	const gradings = `(SELECT id FROM gradings WHERE submission = ANY ($1))`
	return []string{
		`INSERT INTO erasures SELECT id, archive FROM submissions WHERE id = ANY ($1)`,
		`DELETE FROM predictions WHERE sha256 IN (SELECT prediction FROM results WHERE grading IN ` + gradings + `
			EXCEPT SELECT prediction FROM results WHERE grading NOT IN ` + gradings + `)`,
		`DELETE FROM results WHERE grading IN ` + gradings,
		`DELETE FROM attempts WHERE shard IN (SELECT id FROM shards WHERE grading IN ` + gradings + `)`,
		`DELETE FROM shards WHERE grading IN ` + gradings,
		`DELETE FROM standings WHERE grading IN ` + gradings,
		`DELETE FROM gradings WHERE submission = ANY ($1)`,
		`DELETE FROM archive_chunks WHERE archive IN (SELECT archive FROM submissions WHERE id = ANY ($1) EXCEPT SELECT archive FROM submissions WHERE id <> ALL ($1))`,
		`DELETE FROM events WHERE submission = ANY ($1)`,
		`DELETE FROM submissions WHERE id = ANY ($1)`,
	}
}()

// These take a pattern that matches the name as a word, and what to put in its place.
var renaming = []string{
	`UPDATE audit SET why = regexp_replace(why, $1, $2, 'g') WHERE why ~ $1`,
	`UPDATE rescores SET why = regexp_replace(why, $1, $2, 'g') WHERE why ~ $1`,
	`UPDATE bans SET why = regexp_replace(why, $1, $2, 'g') WHERE why ~ $1`,
	`UPDATE submissions SET disqualification = jsonb_set(disqualification, '{why}', to_jsonb(regexp_replace(disqualification->>'why', $1, $2, 'g'))) WHERE disqualification->>'why' ~ $1`,
	`UPDATE submissions SET clearance = jsonb_set(clearance, '{why}', to_jsonb(regexp_replace(clearance->>'why', $1, $2, 'g'))) WHERE clearance->>'why' ~ $1`,
}

// Erase deletes a participant's submissions and tokens, with all that was made of them, and takes their name out of every record.
// An archive or a prediction stays only if another participant has the same. It returns how many submissions there were.
func (s *Store) Erase(ctx context.Context, act Act, participant string) (submissions int, err error) {
	defer doing(&err, "erase a participant")
	const nobody = "(erased)"
	err = s.change(ctx, func(tx pgx.Tx) error {
		if err := requireParticipant(ctx, tx, participant); err != nil {
			return err
		}
		ids, err := values[string](ctx, tx, `SELECT id FROM submissions WHERE participant = $1`, participant)
		if submissions = len(ids); err != nil {
			return err
		}
		if err := act.record(ctx, tx, "erase", fmt.Sprintf("a participant with %d submissions", submissions)); err != nil {
			return err
		}
		var batch pgx.Batch
		batch.Queue(`SELECT set_config('enable_seqscan', 'on', true), set_config('enable_sort', 'on', true)`)
		for _, statement := range erasing {
			batch.Queue(statement, ids)
		}
		for _, statement := range renaming {
			batch.Queue(statement, `(?<![[:alnum:]_-])`+regexp.QuoteMeta(participant)+`(?![[:alnum:]_-])`, nobody)
		}
		batch.Queue(`UPDATE audit SET who = $2 WHERE who = $1 AND subject = ANY ($3)`, participant, nobody, ids)
		batch.Queue(`UPDATE audit SET subject = $2 WHERE subject = $1 AND action IN ('ban', 'unban')`, participant, nobody)
		batch.Queue(`WITH gone AS (DELETE FROM tokens WHERE name = $1 AND role = $3 RETURNING id)
			UPDATE audit SET subject = gone.id || ': ' || $2 FROM gone WHERE starts_with(action, 'token ') AND starts_with(subject, gone.id || ': ')`, participant, nobody, Participant)
		batch.Queue(`UPDATE rescores SET selection = jsonb_set(selection, '{participant}', to_jsonb($2::text)) WHERE selection->>'participant' = $1`, participant, nobody)
		batch.Queue(`WITH gone AS (DELETE FROM events WHERE strpos(rejection->>'message', $1) > 0 RETURNING submission)
			INSERT INTO erasures SELECT DISTINCT submission, '' FROM gone WHERE submission <> ''`, strconv.Quote(participant))
		batch.Queue(`DELETE FROM bans WHERE participant = $1`, participant)
		return tx.SendBatch(ctx, &batch).Close()
	})
	return submissions, err
}

// An Erasure is a submission that is gone. Its Archive is empty if another submission has the same.
type Erasure struct{ Submission, Archive string }

// Erasures lists those since a time, but for any whose id is in use again.
func (s *Store) Erasures(ctx context.Context, since time.Time) (_ []Erasure, err error) {
	defer doing(&err, "list what was erased")
	return list[Erasure](ctx, s.pool, `SELECT submission, CASE WHEN EXISTS (SELECT FROM submissions WHERE archive = e.archive) THEN '' ELSE archive END
		FROM erasures e WHERE at > $1 AND NOT EXISTS (SELECT FROM submissions WHERE id = e.submission)`, since)
}
