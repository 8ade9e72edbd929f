package store

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"graderd/internal/contest"

	"github.com/jackc/pgx/v5"
)

// Erased stands in records where an erased participant's name was.
const Erased = "(erased)"

const gradingsOfThose = `(SELECT id FROM gradings WHERE submission = ANY ($1))`

// deleteSubmissions leaves their archives and predictions, which others may share.
func deleteSubmissions(ctx context.Context, tx pgx.Tx, ids []string) error {
	var batch pgx.Batch
	for _, statement := range []string{
		`DELETE FROM results WHERE grading IN ` + gradingsOfThose,
		`DELETE FROM attempts WHERE shard IN (SELECT id FROM shards WHERE grading IN ` + gradingsOfThose + `)`,
		`DELETE FROM shards WHERE grading IN ` + gradingsOfThose,
		`DELETE FROM standings WHERE grading IN ` + gradingsOfThose,
		`DELETE FROM gradings WHERE submission = ANY ($1)`,
		`DELETE FROM events WHERE submission = ANY ($1)`,
		`DELETE FROM submissions WHERE id = ANY ($1)`,
	} {
		batch.Queue(statement, ids)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// renameIn replaces the pattern $1 by $2 in the text at a path of a JSON column.
func renameIn(table, column, path string) string {
	return fmt.Sprintf(`UPDATE %s SET %s = jsonb_set(%[2]s, '{%s}', to_jsonb(regexp_replace(%[2]s #>> '{%[3]s}', $1, $2, 'g'))) WHERE %[2]s #>> '{%[3]s}' ~ $1`, table, column, path)
}

// These take a pattern that matches the name as a word, and what to put in its place.
var renaming = []string{
	`UPDATE audit SET why = regexp_replace(why, $1, $2, 'g') WHERE why ~ $1`,
	`UPDATE rescores SET why = regexp_replace(why, $1, $2, 'g') WHERE why ~ $1`,
	`UPDATE bans SET why = regexp_replace(why, $1, $2, 'g') WHERE why ~ $1`,
	`UPDATE gradings SET lifted = regexp_replace(lifted, $1, $2, 'g') WHERE lifted ~ $1`,
	renameIn("submissions", "disqualification", "why"),
	`UPDATE submissions SET description = regexp_replace(description, $1, $2, 'g') WHERE description ~ $1`,
	renameIn("submissions", "clearance", "why"),
	renameIn("events", "grading", "submission,disqualification,why"),
	renameIn("events", "grading", "submission,clearance,why"),
	renameIn("events", "grading", "submission,description"),
}

// retracting has all events of a submission go out again, if one of them has shown a text that matches the pattern $1.
const retracting = `UPDATE events e SET published = false, retracts = e.id = (SELECT min(id) FROM events WHERE submission = e.submission)
	WHERE submission IN (SELECT submission FROM events 
		WHERE grading #>> '{submission,disqualification,why}' ~ $1 OR grading #>> '{submission,description}' ~ $1)`

// Erase deletes a participant's submissions and tokens, with all that was made of them, and takes their name out of every record.
// An archive or a prediction stays only if another participant has the same. It returns how many submissions there were.
func (s *Store) Erase(ctx context.Context, act Act, participant string) (submissions int, err error) {
	err = s.Change(ctx, "erase a participant", func(t Tx) error {
		if err := t.RequireParticipant(ctx, participant); err != nil {
			return err
		}
		ids, err := values[string](ctx, t.db, `SELECT id FROM submissions WHERE participant = $1`, participant)
		if err != nil {
			return err
		}
		submissions = len(ids)
		if err := t.Audit(ctx, act, "erase", fmt.Sprintf("a participant with %d submissions", submissions)); err != nil {
			return err
		}
		if err := t.eraseSubmissions(ctx, ids); err != nil {
			return err
		}
		return t.eraseName(ctx, participant, ids)
	})
	return submissions, err
}

func (t Tx) eraseSubmissions(ctx context.Context, ids []string) error {
	var batch pgx.Batch
	batch.Queue(`SELECT set_config('enable_seqscan', 'on', true), set_config('enable_sort', 'on', true)`)
	batch.Queue(`INSERT INTO erasures (submission, archive, submitted_at) SELECT id, archive, submitted_at FROM submissions WHERE id = ANY ($1)`, ids)
	batch.Queue(`DELETE FROM predictions WHERE sha256 IN (SELECT prediction FROM results WHERE grading IN `+gradingsOfThose+`
		EXCEPT SELECT prediction FROM results WHERE grading NOT IN `+gradingsOfThose+`)`, ids)
	if err := t.tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	if err := t.DropArchives(ctx, ids); err != nil {
		return err
	}
	return deleteSubmissions(ctx, t.tx, ids)
}

func (t Tx) eraseName(ctx context.Context, participant string, ids []string) error {
	word := `(?<![[:alnum:]_-])` + regexp.QuoteMeta(participant) + `(?![[:alnum:]_-])`
	var batch pgx.Batch
	// A host that is publishing events would mark them as published after this.
	batch.Queue(`SELECT pg_advisory_xact_lock($1)`, eventsLock)
	batch.Queue(retracting, word)
	for _, statement := range renaming {
		batch.Queue(statement, word, Erased)
	}
	batch.Queue(`UPDATE audit SET who = $2 WHERE who = $1 AND subject = ANY ($3)`, participant, Erased, ids)
	batch.Queue(`UPDATE audit SET subject = $2 WHERE subject = $1 AND action IN ('ban', 'unban')`, participant, Erased)
	batch.Queue(`WITH gone AS (DELETE FROM tokens WHERE name = $1 AND role = $3 RETURNING id)
		UPDATE audit SET subject = gone.id || ': ' || $2 FROM gone WHERE starts_with(action, 'token ') AND starts_with(subject, gone.id || ': ')`, participant, Erased, contest.RoleParticipant)
	batch.Queue(`UPDATE rescores SET selection = jsonb_set(selection, '{participant}', to_jsonb($2::text)) WHERE selection->>'participant' = $1`, participant, Erased)
	batch.Queue(`WITH gone AS (DELETE FROM events WHERE strpos(rejection->>'message', $1) > 0 RETURNING submission)
		INSERT INTO erasures SELECT DISTINCT submission, '' FROM gone WHERE submission <> ''`, strconv.Quote(participant))
	batch.Queue(`DELETE FROM bans WHERE participant = $1`, participant)
	batch.Queue(`INSERT INTO erased_names VALUES (sha256(convert_to($1, 'UTF8')), clock_timestamp()) ON CONFLICT (sha256) DO UPDATE SET at = excluded.at`, participant)
	return t.tx.SendBatch(ctx, &batch).Close()
}

// An Erasure is a submission that is gone. Its Archive is empty if another submission has the same.
type Erasure struct {
	Submission, Archive string
	SubmittedAt         time.Time
}

// AddErasure is for a submission that was on its way when its participant was erased.
func (s *Store) AddErasure(ctx context.Context, e Erasure) (err error) {
	defer doing(&err, "note what is to be erased")
	return exec(ctx, s.pool, `INSERT INTO erasures (submission, archive, submitted_at) VALUES ($1, $2, $3)`, e.Submission, e.Archive, e.SubmittedAt)
}

// Erasures lists those since a time, but for any whose id is in use again.
func (s *Store) Erasures(ctx context.Context, since time.Time) (_ []Erasure, err error) {
	defer doing(&err, "list what was erased")
	return list[Erasure](ctx, s.pool, `SELECT submission, CASE WHEN EXISTS (SELECT FROM submissions WHERE archive = e.archive) THEN '' ELSE archive END, submitted_at
		FROM erasures e WHERE at > $1 AND NOT EXISTS (SELECT FROM submissions WHERE id = e.submission)`, since)
}

// PruneErasedNames deletes the hashes of the names that were erased longer ago than keep.
func (s *Store) PruneErasedNames(ctx context.Context, keep time.Duration) (err error) {
	defer doing(&err, "forget erased names")
	return exec(ctx, s.pool, `DELETE FROM erased_names WHERE at < now() - $1::interval`, keep)
}
