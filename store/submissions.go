package store

import (
	"context"
	"crypto/rand"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// AddSubmission stores one whose archive is stored, and returns its grading. That is queued, or with a failure ends at once.
func (t Tx) AddSubmission(ctx context.Context, sub contest.Submission, round contest.Round, failure *contest.Failure) (grading int64, err error) {
	spare := sub.Trial || failure != nil && !sub.Imported
	err = exec(ctx, t.db, `INSERT INTO submissions (id, participant, round, archive, aicrowd_id, link_key, submitted_at, imported, official_score, trial, file_name, storage)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, CASE WHEN $12 THEN 'spare' ELSE 'kept' END)`,
		sub.ID, sub.Participant, sub.Round, sub.Archive, sub.AIcrowdID, rand.Text(), sub.SubmittedAt, sub.Imported, sub.OfficialScore, sub.Trial, sub.FileName, spare)
	if err != nil {
		return 0, err
	}
	grading, err = value[int64](ctx, t.db, `INSERT INTO gradings (submission, round, amendment, current) VALUES ($1, $2, $3, $4) RETURNING id`,
		sub.ID, sub.Round, round.Amendment, !sub.Trial)
	if err != nil {
		return 0, err
	}
	if err := emit(ctx, t.tx, contest.Accepted, `g.id = $1`, grading); err != nil {
		return 0, err
	}
	if failure != nil {
		return grading, failGrading(ctx, t.tx, grading, failure, false)
	}
	return grading, enqueue(ctx, t.tx, sub, round, grading)
}

// Describe gives a submission its participant's description, unless it has one.
func (s *Store) Describe(ctx context.Context, submission, description string) (err error) {
	defer doing(&err, "describe submission %q", submission)
	return exec(ctx, s.pool, `UPDATE submissions SET description = $2 WHERE id = $1 AND description = ''`, submission, description)
}

func enqueue(ctx context.Context, tx pgx.Tx, sub contest.Submission, round contest.Round, grading int64) (err error) {
	spans, turn := round.Spans(), new(int64)
	switch {
	case sub.Imported:
		turn = nil
	case sub.Trial:
		spans = round.TrialSpans()
		*turn, err = trialTurn(ctx, tx, sub.Participant)
	default:
		*turn, err = takeTurn(ctx, tx, sub.Participant, round.Cores)
	}
	if err != nil {
		return err
	}
	return addShards(ctx, tx, round, spans, []int64{grading}, turn)
}

// addShards cuts new gradings of one round into shards. Those of a re-score or an import have no turn.
func addShards(ctx context.Context, tx pgx.Tx, round contest.Round, spans []contest.Span, gradings []int64, turn *int64) error {
	var firsts, counts []int
	for _, span := range spans {
		firsts, counts = append(firsts, span.First), append(counts, span.Count)
	}
	return exec(ctx, tx, `INSERT INTO shards (grading, first, count, sealed, cores, participant, turn)
		SELECT g.id, span.first, span.count, span.first >= $4, $5, s.participant, $6
		FROM gradings g JOIN submissions s ON s.id = g.submission, unnest($2::int[], $3::int[]) AS span (first, count)
		WHERE g.id = ANY ($1) ORDER BY g.id, span.first`, gradings, firsts, counts, round.FirstSealed(), round.Cores, turn)
}
