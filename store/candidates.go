package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// A Candidate is a grading, with all that decides whether it counts and where it ranks. No trial's grading is one.
type Candidate struct {
	Grading                        int64
	Submission, Participant, Round string
	SubmittedAt                    time.Time
	Amendment                      int64
	// Rescore is the one that it is in. Basis is that, or else the one of the grading that it succeeds.
	Rescore, Basis int64
	Source         int64 // the grading that a re-score compares it with
	Joined         bool  // it came into an amendment after the start
	Current        bool
	State          contest.State
	Stop           contest.Stop
	Failure        contest.Reason
	// A grading that is held keeps these.
	PublicScore, FullScore *float64

	// The rest is about its submission.
	Chosen, Withdrawn, Late, Banned bool
	DisqualifiedAt                  *time.Time
	SentHere                        bool // and neither imported, nor re-scored into the round
}

// Barred reports whether the submission is kept off every leaderboard.
func (c Candidate) Barred() bool { return c.DisqualifiedAt != nil || c.Withdrawn || c.Late }

const selectCandidates = `SELECT g.id, s.id, s.participant, g.round, s.submitted_at, g.amendment, coalesce(g.rescore, 0), coalesce(g.basis, 0), coalesce(g.source, 0),
	g.late, g.current, g.state, coalesce(g.stop, ''), coalesce(g.failure->>'reason', ''), g.public_score, g.full_score,
	s.nominated, s.withdrawal IS NOT NULL, s.late, s.participant IN (SELECT participant FROM bans), (s.disqualification->>'at')::timestamptz,
	s.round = g.round AND NOT s.imported
	FROM gradings g JOIN submissions s ON s.id = g.submission WHERE NOT s.trial AND `

// Candidates lists all of a round.
func (q Queries) Candidates(ctx context.Context, round string) (_ []Candidate, err error) {
	defer doing(&err, "list the gradings of round %.100q", round)
	return list[Candidate](ctx, q.db, selectCandidates+`g.round = $1`, round)
}

// CandidatesOf lists those of some submissions, in every round.
func (q Queries) CandidatesOf(ctx context.Context, submissions ...string) (_ []Candidate, err error) {
	defer doing(&err, "list the gradings of some submissions")
	return list[Candidate](ctx, q.db, selectCandidates+`g.submission = ANY ($1)`, submissions)
}

// Entries lists the current gradings of a round: one participant's, or with an empty name everyone's.
func (q Queries) Entries(ctx context.Context, round, participant string) (_ []Candidate, err error) {
	defer doing(&err, "list the entries of round %.100q", round)
	if participant == "" {
		return list[Candidate](ctx, q.db, selectCandidates+`g.current AND g.round = $1`, round)
	}
	// Only the participant's index is short, and the planner is not to be tempted by the round's.
	return list[Candidate](ctx, q.db, selectCandidates+`g.current AND g.round || '' = $1 AND s.participant = $2`, round, participant)
}

// Entry finds a grading, if it is current.
func (t Tx) Entry(ctx context.Context, grading int64) (entry Candidate, current bool, err error) {
	entry, err = one[Candidate](ctx, t.db, selectCandidates+`g.current AND g.id = $1`, grading)
	if errors.Is(err, pgx.ErrNoRows) {
		return entry, false, nil
	}
	return entry, err == nil, err
}

// MoveCurrent takes the mark from some gradings, and gives it to others.
func (t Tx) MoveCurrent(ctx context.Context, from, to []int64) error {
	if err := exec(ctx, t.db, `UPDATE gradings SET current = false WHERE id = ANY ($1)`, from); err != nil {
		return err
	}
	return exec(ctx, t.db, `UPDATE gradings SET current = true WHERE id = ANY ($1)`, to)
}

// AddSuccessors gives each grading a current one under another amendment, which may reuse its runs.
func (t Tx) AddSuccessors(ctx context.Context, gradings []int64, amendment int64) error {
	return exec(ctx, t.db, `INSERT INTO gradings (submission, round, amendment, current, basis, source, unplanned)
		SELECT submission, round, $2, true, basis, CASE WHEN unplanned THEN source ELSE id END, true FROM gradings WHERE id = ANY ($1) ORDER BY id`, gradings, amendment)
}
