package store

import (
	"context"
	"time"

	"graderd/internal/contest"
)

// SpaceOfRounds leaves the predictions out.
func (s *Store) SpaceOfRounds(ctx context.Context) ([]contest.RoundSpace, error) {
	return list[contest.RoundSpace](ctx, s, "SpaceOfRounds", nil)
}

// SpaceOfPlaces measures the database and the bucket.
func (s *Store) SpaceOfPlaces(ctx context.Context) (contest.Places, error) {
	return one[contest.Places](ctx, s, "SpaceOfPlaces", nil)
}

// An OldArchive is a submission that still has one.
type OldArchive struct {
	Submission string
	// Evidence is set if it is disqualified, has a flag that is not cleared, matches another's source, or is yet to be compared.
	Evidence bool
	// InUse is set if it is being graded, is in an open re-score, or counts in another round.
	InUse bool
}

// OldArchives lists those that were sent to a round before a time.
func (t Tx) OldArchives(ctx context.Context, round string, before time.Time) ([]OldArchive, error) {
	return list[OldArchive](ctx, t, "OldArchives", args{"round": round, "before": before})
}
