package store

import (
	"context"
	"crypto/rand"
	"io"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Accept queues a submission whose archive is stored; with a failure, it ends the grading at once.
// Accepting the same submission again does nothing.
func (s *Store) Accept(ctx context.Context, sub contest.Submission, quota int, failure *contest.Failure) (err error) {
	defer doing(&err, "accept submission %q", sub.ID)
	return s.change(ctx, func(tx pgx.Tx) error { return accept(ctx, tx, sub, quota, failure) })
}

// AcceptWithArchive is Accept that also stores the archive, so that a submission that is refused leaves no archive.
func (s *Store) AcceptWithArchive(ctx context.Context, sub contest.Submission, archive io.Reader, quota int, failure *contest.Failure) (err error) {
	defer doing(&err, "accept submission %q with its archive", sub.ID)
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// The archive goes before the lock, for which every host would wait meanwhile.
		if err := putArchive(ctx, tx, sub.Archive, archive); err != nil {
			return err
		}
		if err := lockChanges(ctx, tx); err != nil {
			return err
		}
		if err := accept(ctx, tx, sub, quota, failure); err != nil {
			return err
		}
		return notify(ctx, tx)
	})
}

func accept(ctx context.Context, tx pgx.Tx, sub contest.Submission, quota int, failure *contest.Failure) error {
	if isNew, err := admit(ctx, tx, sub, quota); err != nil || !isNew {
		return err
	}
	round, err := findRound(ctx, tx, sub.Round)
	if err != nil {
		return err
	}
	err = exec(ctx, tx, `INSERT INTO submissions (id, participant, round, archive, aicrowd_id, link_key, submitted_at, imported, official_score, trial, file_name)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		sub.ID, sub.Participant, sub.Round, sub.Archive, sub.AIcrowdID, rand.Text(), sub.SubmittedAt, sub.Imported, sub.OfficialScore, sub.Trial, sub.FileName)
	if err != nil {
		return err
	}
	id, err := value[int64](ctx, tx, `INSERT INTO gradings (submission, round, rules, amendment, current)
		VALUES ($1, $2, $3, nullif($4, 0), $5) RETURNING id`, sub.ID, sub.Round, round.Rules, round.Amendment, !sub.Trial)
	if err != nil {
		return err
	}
	if failure == nil {
		if err := enqueue(ctx, tx, sub, round, id); err != nil {
			return err
		}
	}
	if err := emit(ctx, tx, contest.Accepted, `g.id = $1`, id); err != nil {
		return err
	}
	if failure != nil {
		if err := failGrading(ctx, tx, id, failure, false); err != nil {
			return err
		}
	}
	return joinOpenRescores(ctx, tx, sub)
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
