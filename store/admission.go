package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Admit reports whether a submission is new, or refuses it as Accept would. It changes nothing.
// A quota of 0 is none.
func (s *Store) Admit(ctx context.Context, sub contest.Submission, quota int) (isNew bool, err error) {
	return admit(ctx, s.pool, sub, quota)
}

// admit holds every rule on whether a submission is taken, whichever way it came.
// Its answer is final only under the lock of the transaction that accepts.
func admit(ctx context.Context, q querier, sub contest.Submission, quota int) (isNew bool, err error) {
	same, err := value[bool](ctx, q, `SELECT (participant, round, archive) = ($2, $3, $4) FROM submissions WHERE id = $1`,
		sub.ID, sub.Participant, sub.Round, sub.Archive)
	if err == nil && !same {
		return false, refuse(ErrConflict, "submission %q exists with another archive, participant or round; use a new id", sub.ID)
	}
	if !errors.Is(err, pgx.ErrNoRows) {
		return false, err
	}
	if err := checkOpen(ctx, q, sub); err != nil {
		return true, err
	}
	if err := checkOversized(ctx, q, sub.Participant); err != nil {
		return true, err
	}
	return true, checkQuota(ctx, q, sub, quota)
}

// checkOpen goes by the time of sending for a deadline, but by the present for an unsealing:
// an archive may be written long after its upload began.
func checkOpen(ctx context.Context, q querier, sub contest.Submission) error {
	round, err := findRound(ctx, q, sub.Round)
	switch {
	case err != nil:
		return err
	case round.ClosedAt(sub.SubmittedAt):
		return refuse(ErrClosed, "round %q closed at %s", round.Name, round.ClosesAt.UTC().Format("2006-01-02 15:04:05 UTC"))
	case round.Unsealed:
		return refuse(ErrClosed, "round %q was unsealed before this submission had arrived whole, and takes no more", round.Name)
	}
	shown, err := value[bool](ctx, q, `SELECT EXISTS (SELECT FROM rounds other JOIN mlps shown ON shown.round = other.name JOIN mlps hidden USING (weights)
		WHERE other.unsealed_at > $2 AND shown.sealed AND hidden.round = $1 AND hidden.sealed)`, sub.Round, sub.SubmittedAt)
	if shown {
		return refuse(ErrClosed, "round %q closed, and its MLPs were unsealed, before this submission had arrived whole", round.Name)
	}
	return err
}

func checkQuota(ctx context.Context, q querier, sub contest.Submission, quota int) error {
	if quota == 0 {
		return nil
	}
	// What a fault of ours holds up, or an admin has cancelled, is not counted.
	used, err := value[int](ctx, q, `SELECT count(*) FROM submissions s JOIN gradings g ON g.submission = s.id AND g.rescore IS NULL
		WHERE s.participant = $1 AND g.state NOT IN ('parked', 'cancelled')
		AND s.submitted_at >= date_trunc('day', $2::timestamptz, 'UTC')
		AND s.submitted_at < date_trunc('day', $2::timestamptz, 'UTC') + interval '24 hours'`, sub.Participant, sub.SubmittedAt)
	if err == nil && used >= quota {
		return refuse(ErrQuota, "%q has made %d submissions today, and the quota is %d; it starts anew at 00:00 UTC", sub.Participant, used, quota)
	}
	return err
}
