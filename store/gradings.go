package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// A Record is all that is stored of one grading.
type Record struct {
	Grading contest.Grading
	Results []contest.Result
	Others  []contest.Grading // of the same submission, latest first
	Ahead   *int              // gradings before it in the queue, if it is live and queued; at most MaxAhead
	// Undecided is set if it has flags that no admin has dealt with.
	Undecided bool
}

// MaxAhead is where the count of a place in the queue stops.
const MaxAhead = 1000

// A Lookup names a grading of a submission: by number, or else the current one in a round,
// which by default is the round that the submission was sent to.
type Lookup struct {
	Submission, Round string
	Grading           int64
	// Unapplied includes what only the admins' view may show: re-scores that have not been applied, sealed finals and hidden rounds.
	Unapplied bool
	// Hidden includes hidden rounds alone.
	Hidden bool
}

func (l Lookup) names(g contest.Grading) bool {
	if l.Grading != 0 {
		return g.ID == l.Grading
	}
	return (g.Current || g.Submission.Trial) && g.Round.Name == cmp.Or(l.Round, g.Submission.Round)
}

// Record finds a grading with its results.
func (s *Store) Record(ctx context.Context, l Lookup) (record Record, err error) {
	err = s.Read(ctx, fmt.Sprintf("read a grading of %.100q", l.Submission), func(q Queries) error {
		all, err := values[contest.Grading](ctx, q, "GradingsOfSubmission", args{"submission": l.Submission, "unapplied": l.Unapplied, "hidden": l.Hidden})
		if err != nil {
			return err
		}
		if len(all) == 0 {
			return contest.NoSubmission(l.Submission)
		}
		chosen := slices.IndexFunc(all, l.names)
		if chosen < 0 {
			return contest.NoGrading(l.Submission)
		}
		g := all[chosen]
		record.Grading, record.Others = g, slices.Delete(all, chosen, chosen+1)
		if record.Undecided, err = value[bool](ctx, q, "Undecided", args{"grading": g.ID}); err != nil {
			return err
		}
		switch {
		case g.State == contest.Graded, g.Submission.Disqualification != nil, g.Submission.Withdrawal != nil, g.Submission.Late:
			record.Results, err = q.results(ctx, g.ID, "Results", args{"grading": g.ID, "round": g.Round}, scanResult)
		case g.State == contest.Queued && g.Rescore == 0:
			record.Ahead, err = value[*int](ctx, q, "CountAhead", args{"grading": g.ID, "limit": MaxAhead})
		}
		return err
	})
	return record, err
}

func scanResult(row pgx.CollectableRow) (result contest.Result, err error) {
	err = row.Scan(&result.Position, &result.Sampling)
	return result, err
}

// Grading reads one that exists.
func (q Queries) Grading(ctx context.Context, id int64) (contest.Grading, error) {
	return value[contest.Grading](ctx, q, "Grading", args{"id": id})
}

// OwnGrading finds the grading that a submission's participant sees first.
func (q Queries) OwnGrading(ctx context.Context, submission string) (contest.Grading, error) {
	g, err := value[contest.Grading](ctx, q, "OwnGrading", args{"submission": submission})
	return g, ifNone(err, contest.NoSubmission(submission))
}

// A Filter picks current gradings. Every condition that is set must hold.
type Filter struct {
	Participant, Round string
	Status             contest.State
	Since, Until       *time.Time // of sending; Until is exclusive
	// Hidden includes hidden rounds, and Finals those that are still sealed.
	Hidden, Finals bool
	// Trials includes those, though none is current.
	Trials bool
	// These pick only the submissions that are so marked.
	OnlyTrials, OnlyWithdrawn, OnlyNominated bool
}

// Find lists what a Filter picks, with the latest submission first.
func (s *Store) Find(ctx context.Context, f Filter, page Page) ([]contest.Grading, error) {
	return values[contest.Grading](ctx, s, "Find", args{
		"participant": f.Participant, "round": f.Round, "status": string(f.Status), "since": f.Since, "until": f.Until,
		"hidden": f.Hidden, "finals": f.Finals, "trials": f.Trials || f.OnlyTrials,
		"only_trials": f.OnlyTrials, "only_withdrawn": f.OnlyWithdrawn, "only_nominated": f.OnlyNominated,
		"offset": page.Offset, "limit": page.Limit,
	})
}

// Imports lists the current gradings that imported submissions have in a round.
func (s *Store) Imports(ctx context.Context, round string) ([]contest.Grading, error) {
	if _, err := s.Round(ctx, round); err != nil {
		return nil, err
	}
	return values[contest.Grading](ctx, s, "Imports", args{"round": round})
}
