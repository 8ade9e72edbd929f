package standing

import (
	"context"
	"errors"
	"fmt"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/store"
)

// Cancel ends a submission's unfinished gradings, in re-scores too, and gives up on its parked updates to AIcrowd.
func Cancel(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("cancel %.100q", submission), func(tx store.Tx) error {
		updates, err := tx.DropUpdates(ctx, submission, true)
		if err != nil {
			return err
		}
		if err := cancel(ctx, tx, submission, 0); err != nil && (updates == 0 || !errors.Is(err, contest.ErrNotFound)) {
			return err
		}
		return tx.Audit(ctx, act, "cancel", submission)
	})
}

// CancelGradings is Cancel for the gradings alone.
func CancelGradings(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("cancel the gradings of %.100q", submission), func(tx store.Tx) error {
		if err := cancel(ctx, tx, submission, 0); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "cancel gradings", submission)
	})
}

// CancelUpdates gives up on all of a submission's updates that AIcrowd has not taken, and leaves its gradings alone.
func CancelUpdates(ctx context.Context, s *store.Store, act store.Act, submission string) error {
	return s.Change(ctx, fmt.Sprintf("drop the updates of %.100q", submission), func(tx store.Tx) error {
		n, err := tx.DropUpdates(ctx, submission, false)
		if err != nil {
			return err
		}
		if n == 0 {
			return contest.RefuseAs(contest.ErrNotFound, "no submission %.100q has an update that waits for AIcrowd", submission)
		}
		return tx.Audit(ctx, act, "cancel updates", submission)
	})
}

// CancelInRescore leaves a submission's unfinished grading out of one re-score, and changes nothing else.
func CancelInRescore(ctx context.Context, s *store.Store, act store.Act, submission string, rescore int64) error {
	return s.Change(ctx, fmt.Sprintf("cancel %.100q in re-score %d", submission, rescore), func(tx store.Tx) error {
		if err := cancel(ctx, tx, submission, rescore); err != nil {
			return err
		}
		return tx.Audit(ctx, act, "cancel", fmt.Sprintf("%s in re-score %d", submission, rescore))
	})
}

// cancel takes the number of the only re-score to cancel in, or 0.
func cancel(ctx context.Context, tx store.Tx, submission string, rescore int64) error {
	gradings, err := tx.GradingsOf(ctx, submission)
	if err != nil {
		return err
	}
	stops := Cancellation(gradings, rescore)
	if len(stops) == 0 && rescore != 0 {
		return contest.RefuseAs(contest.ErrNotFound, "no submission %.100q is waiting, running or parked in re-score %d", submission, rescore)
	}
	if len(stops) == 0 {
		return contest.RefuseAs(contest.ErrNotFound, "no submission %.100q is waiting, running or parked", submission)
	}
	for why, ids := range stops {
		if err := tx.Stop(ctx, ids, why); err != nil {
			return err
		}
	}
	if err := updateSubmissions(ctx, tx, submission); err != nil {
		return err
	}
	return shards.Announce(ctx, tx, stops[contest.ByAdmin]...)
}

// Cancellation says how each of a submission's gradings is stopped. One in an open re-score is left out of that,
// even if it has ended: the re-score must not bring back a submission whose live grading is cancelled.
func Cancellation(gradings []store.Stoppable, rescore int64) map[contest.Stop][]int64 {
	cancelled := map[int64]bool{}
	for _, g := range gradings {
		cancelled[g.Grading] = !g.Ended && (rescore == 0 || g.Rescore == rescore)
	}
	stops := map[contest.Stop][]int64{}
	for _, g := range gradings {
		switch {
		case g.InOpenRescore && (cancelled[g.Grading] || rescore == 0 && cancelled[g.Source]):
			stops[contest.Obsolete] = append(stops[contest.Obsolete], g.Grading)
		case cancelled[g.Grading]:
			stops[contest.ByAdmin] = append(stops[contest.ByAdmin], g.Grading)
		}
	}
	return stops
}
