package store

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Admit reports whether a submission is new, or refuses it as Accept would. It changes nothing.
// A quota of 0 is none.
func (s *Store) Admit(ctx context.Context, sub contest.Submission, quota int) (isNew bool, err error) {
	return admit(ctx, s.pool, sub, quota)
}

func admit(ctx context.Context, q querier, sub contest.Submission, quota int) (isNew bool, err error) {
	same, err := value[bool](ctx, q, `SELECT (participant, round, archive) = ($2, $3, $4) FROM submissions WHERE id = $1`,
		sub.ID, sub.Participant, sub.Round, sub.Archive)
	if err == nil && !same {
		return false, refuse(ErrConflict, "submission %q exists with another archive, participant or round; use a new id", sub.ID)
	}
	if !errors.Is(err, pgx.ErrNoRows) {
		return false, err
	}
	round, err := findRound(ctx, q, sub.Round)
	if err == nil && round.ClosedAt(sub.SubmittedAt) {
		err = refuse(ErrClosed, "round %q closed at %s", round.Name, round.ClosesAt.UTC().Format("2006-01-02 15:04:05 UTC"))
	}
	if err != nil || quota == 0 {
		return true, err
	}
	// What a fault of ours holds up, or an admin has cancelled, is not counted.
	used, err := value[int](ctx, q, `SELECT count(*) FROM submissions s JOIN gradings g ON g.submission = s.id AND g.rescore IS NULL
		WHERE s.participant = $1 AND g.state NOT IN ('parked', 'cancelled')
		AND s.submitted_at >= date_trunc('day', $2::timestamptz, 'UTC')
		AND s.submitted_at < date_trunc('day', $2::timestamptz, 'UTC') + interval '24 hours'`, sub.Participant, sub.SubmittedAt)
	if err == nil && used >= quota {
		return true, refuse(ErrQuota, "%q has made %d submissions today, and the quota is %d; it starts anew at 00:00 UTC", sub.Participant, used, quota)
	}
	return true, err
}

// Accept queues a submission whose archive is stored; with a failure, it ends the grading at once.
// Accepting the same submission again does nothing.
func (s *Store) Accept(ctx context.Context, sub contest.Submission, quota int, failure *contest.Failure) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		if isNew, err := admit(ctx, tx, sub, quota); err != nil || !isNew {
			return err
		}
		round, err := findRound(ctx, tx, sub.Round)
		if err != nil {
			return err
		}
		err = exec(ctx, tx, `INSERT INTO submissions VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			sub.ID, sub.Participant, sub.Round, sub.Archive, sub.AIcrowdID, rand.Text(), sub.SubmittedAt)
		if err != nil {
			return err
		}
		id, err := value[int64](ctx, tx, `INSERT INTO gradings (submission, round, rules, current)
			SELECT $1, name, rules, true FROM rounds WHERE name = $2 RETURNING id`, sub.ID, sub.Round)
		if err != nil {
			return err
		}
		if failure == nil {
			turn, err := takeTurn(ctx, tx, sub.Participant, round.Cores)
			if err != nil {
				return err
			}
			if err := addShards(ctx, tx, round, []int64{id}, &turn); err != nil {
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
	})
}

// addShards cuts new gradings of one round into shards. Those of a re-score have no turn.
func addShards(ctx context.Context, tx pgx.Tx, round contest.Round, gradings []int64, turn *int64) error {
	var firsts, counts []int
	for _, span := range contest.Spans(round.Public.Count, round.Sealed.Count, round.Rules.ShardSize) {
		firsts, counts = append(firsts, span.First), append(counts, span.Count)
	}
	return exec(ctx, tx, `INSERT INTO shards (grading, first, count, sealed, cores, participant, turn)
		SELECT g.id, span.first, span.count, span.first >= $4, $5, s.participant, $6
		FROM gradings g JOIN submissions s ON s.id = g.submission, unnest($2::int[], $3::int[]) AS span (first, count)
		WHERE g.id = ANY ($1) ORDER BY g.id, span.first`, gradings, firsts, counts, round.Public.Count, round.Cores, turn)
}
