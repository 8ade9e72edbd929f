package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"graderd/internal/contest"
)

// A Source is a submission's archive.
type Source struct{ Submission, Archive string }

// UnreadSources lists those that have no fingerprints yet, earliest first.
func (s *Store) UnreadSources(ctx context.Context) ([]Source, error) {
	return list[Source](ctx, s, "UnreadSources", nil)
}

// SetFingerprints does nothing for a submission that is gone.
func (s *Store) SetFingerprints(ctx context.Context, source Source, prints []byte, cut bool) error {
	return exec(ctx, s, "SetFingerprints", args{"submission": source.Submission, "archive": source.Archive, "prints": prints, "cut": cut})
}

// SourceIsCut reports whether a submission's fingerprints cover only the start of its source.
func (s *Store) SourceIsCut(ctx context.Context, submission string) (bool, error) {
	return value[bool](ctx, s, "SourceIsCut", args{"submission": submission})
}

// Digests stand for the sources that were last compared, and for those that there are now.
type Digests struct{ Stored, Present string }

// ComparisonDigests reads them.
func (q Queries) ComparisonDigests(ctx context.Context) (Digests, error) {
	return one[Digests](ctx, q, "ComparisonDigests", nil)
}

// Fingerprints passes on those of each submission, earliest first. The bytes last only for the call.
func (q Queries) Fingerprints(ctx context.Context, use func(submission string, team int64, prints []byte)) error {
	return read(ctx, q, "Fingerprints", nil, func(rows pgx.Rows) error {
		var submission string
		var team int64
		var prints pgtype.DriverBytes
		_, err := pgx.ForEachRow(rows, []any{&submission, &team, &prints}, func() error {
			use(submission, team, prints)
			return nil
		})
		return err
	})
}

// A Comparison is all the matches that follow from some sources.
type Comparison struct {
	Digest  string
	Common  []byte
	Matches []contest.Match
}

// SetComparison replaces the last one.
func (t Tx) SetComparison(ctx context.Context, c Comparison) error {
	var b batch
	b.add("DeleteMatches", nil)
	b.add("AddMatches", args{"matches": c.Matches})
	b.add("SetLastComparison", args{"digest": c.Digest, "common": c.Common})
	return t.send(ctx, "SetComparison", &b)
}

// CommonFingerprints are those that the last comparison has discounted.
func (s *Store) CommonFingerprints(ctx context.Context) ([]byte, error) {
	return value[[]byte](ctx, s, "CommonFingerprints", nil)
}

// MatchedCases lists the matches that some submissions have on either side, or without any all matches. Leaders come first.
func (s *Store) MatchedCases(ctx context.Context, submissions ...string) ([]contest.MatchedCase, error) {
	return list[contest.MatchedCase](ctx, s, "MatchedCases", args{"submissions": submissions})
}
