package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/admission"
	"graderd/internal/ranking"
	"graderd/internal/refuse"
)

// inRunning holds for a row of gradingTables that has a score, or may yet get one.
const inRunning = `g.current AND g.state NOT IN (` + gradingFailed + `, ` + gradingCancelled + `)`

// Nominate chooses a submission in the round that it was sent to, or takes that back. Doing it twice does no more.
func (s *Store) Nominate(ctx context.Context, act Act, submission string, remove bool) (err error) {
	defer doing(&err, "nominate %.100q", submission)
	return s.change(ctx, func(tx pgx.Tx) error {
		g, err := findOwn(ctx, tx, submission)
		if err != nil {
			return err
		}
		others, err := values[string](ctx, tx, `SELECT s.id FROM`+gradingTables+`WHERE s.participant = $1 AND s.round = $2 AND g.round = $2 AND s.id <> $3
			AND s.nominated AND `+inRunning+` ORDER BY s.submitted_at`, g.Submission.Participant, g.Round.Name, submission)
		if err != nil {
			return err
		}
		if err := admission.Nominate(g, remove, others, time.Now()); err != nil || g.Submission.Nominated != remove {
			return err
		}
		// A choice that is out of the running ends here, or a reinstatement would make it one too many.
		if err := exec(ctx, tx, `UPDATE submissions SET nominated = id = ANY ($4) OR id = $1 AND NOT $2 WHERE (participant, round) = ($3, $5) AND (nominated OR id = $1)`,
			submission, remove, g.Submission.Participant, append([]string{}, others...), g.Round.Name); err != nil {
			return err
		}
		if remove {
			return act.record(ctx, tx, "nominate remove", submission)
		}
		return act.record(ctx, tx, "nominate", submission)
	})
}

// A Nominee is a submission that counts when its round is unsealed, and in a final.
type Nominee struct {
	Submission  string   `json:"submission"`
	Participant string   `json:"participant"`
	Chosen      bool     `json:"chosen"`       // or else it fills a free place
	PublicScore *float64 `json:"public_score"` // nil until it is graded
}

// Nominees lists a round's as they stand: one participant's, or with an empty name everyone's.
func (s *Store) Nominees(ctx context.Context, round, participant string) (_ []Nominee, err error) {
	defer doing(&err, "list the nominations of round %.100q", round)
	return findNominees(ctx, s.pool, round, participant)
}

func findNominees(ctx context.Context, q querier, name, participant string) (nominees []Nominee, err error) {
	round, err := findRound(ctx, q, name)
	if err != nil || round.Nominations == 0 {
		return nil, cmp.Or(err, refuse.NoNominations(name))
	}
	entries, err := list[ranking.Entry](ctx, q, `SELECT s.id, s.participant, g.id, 0, s.submitted_at, coalesce(g.public_score, 'Infinity'), s.nominated
		FROM`+gradingTables+`WHERE g.round = $1 AND $2 IN ('', s.participant) AND `+inRunning+` AND (s.nominated OR g.state = `+gradingGraded+`)`, name, participant)
	for _, e := range ranking.Nominees(entries, round.Nominations) {
		nominee := Nominee{e.Submission, e.Participant, e.Chosen, nil}
		if !math.IsInf(e.PublicScore, 1) {
			nominee.PublicScore = &e.PublicScore
		}
		nominees = append(nominees, nominee)
	}
	slices.SortStableFunc(nominees, func(a, b Nominee) int { return cmp.Compare(a.Participant, b.Participant) })
	return nominees, err
}
