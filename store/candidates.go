package store

import (
	"context"
	"time"

	"graderd/internal/contest"
)

// A Candidate is a grading, with all that decides whether it counts and where it ranks. No trial's grading is one.
type Candidate struct {
	Grading                        int64
	Submission, Participant, Round string
	FileName                       string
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
	TieScores              contest.TieScores

	// The rest is about its submission.
	Chosen, Withdrawn, Late, Banned bool
	DisqualifiedAt                  *time.Time
	// DisqualifiedSince stays when a disqualification gets another reason.
	DisqualifiedSince *time.Time
	Until             *time.Time // its participant's, by a grant in the round
	SentHere          bool       // and neither imported, nor re-scored into the round
}

// Barred reports whether the submission is kept off every leaderboard.
func (c Candidate) Barred() bool { return c.DisqualifiedAt != nil || c.Withdrawn || c.Late }

// Candidates lists all of a round.
func (q Queries) Candidates(ctx context.Context, round string) ([]Candidate, error) {
	return list[Candidate](ctx, q, "Candidates", args{"round": round})
}

// CandidatesOf lists those of some submissions, in every round.
func (q Queries) CandidatesOf(ctx context.Context, submissions ...string) ([]Candidate, error) {
	return list[Candidate](ctx, q, "CandidatesOf", args{"submissions": submissions})
}

// LaterCandidates lists those that some submissions have in a round, and those of any submission that has got one since a grading.
func (t Tx) LaterCandidates(ctx context.Context, round string, submissions []string, since int64) ([]Candidate, error) {
	return list[Candidate](ctx, t, "LaterCandidates", args{"round": round, "submissions": submissions, "since": since})
}

// Entries lists the current gradings of a round: one participant's, or with an empty name everyone's.
func (q Queries) Entries(ctx context.Context, round, participant string) ([]Candidate, error) {
	if participant == "" {
		return list[Candidate](ctx, q, "Entries", args{"round": round})
	}
	return list[Candidate](ctx, q, "EntriesOf", args{"round": round, "participant": participant})
}

// Entry finds a grading, if it is current.
func (t Tx) Entry(ctx context.Context, grading int64) (entry Candidate, current bool, err error) {
	entry, err = one[Candidate](ctx, t, "Entry", args{"grading": grading})
	return entry, err == nil, ifNone(err, nil)
}

// MoveCurrent takes the mark from some gradings, and gives it to others.
func (t Tx) MoveCurrent(ctx context.Context, from, to []int64) error {
	var b batch
	b.add("SetCurrent", args{"gradings": from, "current": false})
	b.add("SetCurrent", args{"gradings": to, "current": true})
	return t.send(ctx, "SetCurrent", &b)
}

// AddSuccessors gives each grading a current one under another amendment, which may reuse its runs.
func (t Tx) AddSuccessors(ctx context.Context, gradings []int64, amendment int64) error {
	return exec(ctx, t, "AddSuccessors", args{"gradings": gradings, "amendment": amendment})
}
