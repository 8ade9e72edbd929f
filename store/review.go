package store

import (
	"context"

	"graderd/internal/contest"
)

// A FlaggedCase is a Case with its first flags.
type FlaggedCase struct {
	contest.Case
	contest.Flags
}

// FlaggedCases lists the gradings with flags about the entry, or those with flags about the host alone. Leaders come first.
func (s *Store) FlaggedCases(ctx context.Context, suspect, decided bool, page Page) ([]FlaggedCase, error) {
	return list[FlaggedCase](ctx, s, "FlaggedCases", args{"suspect": suspect, "decided": decided, "offset": page.Offset, "limit": page.Limit})
}

// CountFlagged counts the gradings that wait for an admin.
func (s *Store) CountFlagged(ctx context.Context) (suspect, other int, err error) {
	counts, err := one[struct{ Suspect, Other int }](ctx, s, "CountFlagged", nil)
	return counts.Suspect, counts.Other, err
}

// A Trace is a current grading, and what may show it to be a copy.
type Trace struct {
	contest.Case
	Archive     string
	Predictions []string // the SHA-256 of the first few
}

// Traces lists those of a round, earliest first.
func (s *Store) Traces(ctx context.Context, round string, predictions int) ([]Trace, error) {
	return list[Trace](ctx, s, "Traces", args{"round": round, "predictions": predictions, "invalid": contest.InvalidSubmission})
}

// A FlaggedGrading is one with flags on its MLPs, or on its failure.
type FlaggedGrading struct {
	Submission, Round string
	Grading           int64
	Current           bool
	Finding           string
	Results           []contest.Result // the flagged ones
	Failure           string
}

// FlagsOf lists the flagged gradings of some submissions in all rounds: current ones first, and then the latest.
func (q Queries) FlagsOf(ctx context.Context, submissions []string) ([]FlaggedGrading, error) {
	return list[FlaggedGrading](ctx, q, "FlagsOf", args{"submissions": submissions})
}
