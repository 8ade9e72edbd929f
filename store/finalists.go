package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// A Finalist is a submission in line for one of its participant's places: in a final, or among a round's nominees.
type Finalist struct {
	Source, Submission, Participant string
	SubmittedAt                     time.Time
	Places                          int      // 0 is any number
	Precedence                      *float64 // the lowest comes first; nil until it has a score in the Source
	Barred                          bool
}

// Finalists lists those that were stored when a final was unsealed: one participant's, or with an empty name everyone's.
func (q Queries) Finalists(ctx context.Context, final, participant string) (_ []Finalist, err error) {
	defer doing(&err, "list the finalists of %.100q", final)
	const all = `SELECT f.source, s.id, s.participant, s.submitted_at, f.places, f.precedence,
		s.disqualification IS NOT NULL OR s.withdrawal IS NOT NULL OR s.late
		FROM finalists f JOIN submissions s ON s.id = f.submission WHERE f.final = $1`
	if participant == "" {
		return list[Finalist](ctx, q.db, all, final)
	}
	return list[Finalist](ctx, q.db, all+` AND s.participant = $2`, final, participant)
}

// SetFinalists replaces what Finalists lists.
func (t Tx) SetFinalists(ctx context.Context, final, participant string, finalists []Finalist) error {
	var err error
	if participant == "" {
		err = exec(ctx, t.db, `DELETE FROM finalists WHERE final = $1`, final)
	} else {
		err = exec(ctx, t.db, `DELETE FROM finalists WHERE final = $1 AND submission IN (SELECT id FROM submissions WHERE participant = $2)`, final, participant)
	}
	if err != nil {
		return err
	}
	_, err = t.tx.CopyFrom(ctx, pgx.Identifier{"finalists"}, []string{"final", "source", "submission", "places", "precedence"},
		pgx.CopyFromSlice(len(finalists), func(i int) ([]any, error) {
			f := finalists[i]
			return []any{final, f.Source, f.Submission, f.Places, f.Precedence}, nil
		}))
	return err
}

// FinalsOf lists the finals into which a re-score of a round was ever applied.
func (t Tx) FinalsOf(ctx context.Context, source string) ([]contest.Round, error) {
	return values[contest.Round](ctx, t.db, `SELECT `+roundJSON+` FROM rounds r
		WHERE r.final AND r.name <> $1 AND r.name IN (SELECT to_round FROM rescores WHERE from_round = $1 AND applied_at IS NOT NULL)`, source)
}
