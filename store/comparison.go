package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/ranking"
)

// A Comparison is what a re-score's preview is made from.
type Comparison struct {
	Rescore  Rescore
	From, To contest.Round
	Pairs    []Pair
	Changes  []Change
	// The leaderboard scores of the two rounds' current gradings, by submission.
	FromScores, ToScores map[string]float64
	// The same gradings, with all that decides their places.
	FromEntries, ToEntries []ranking.Entry
	SubmittedAt            map[string]time.Time // of the Pairs, by submission
}

// A Pair is a submission's grading before a re-score, and in it.
type Pair struct {
	Submission, Participant string
	Old, New                Side
}

// A Side is one grading of a Pair. Its scores are nil unless it is graded.
type Side struct {
	Grading   int64          `json:"grading"`
	State     contest.State  `json:"status"`
	Failure   contest.Reason `json:"failure_reason,omitempty"`
	Score     *float64       `json:"score"` // as on the leaderboard
	FullScore *float64       `json:"score_all_mlps"`
}

// A Change is an MLP of both suites whose verdict or bill differs between a Pair.
type Change struct {
	Submission string         `json:"-"`
	Position   int            `json:"mlp_index"`
	Name       string         `json:"mlp_name"`
	OldReason  contest.Reason `json:"old_reason"`
	NewReason  contest.Reason `json:"new_reason"`
	OldFLOPs   int64          `json:"old_flops"`
	NewFLOPs   int64          `json:"new_flops"`
}

// Compare reads a re-score as it stands.
func (s *Store) Compare(ctx context.Context, id int64) (c Comparison, err error) {
	defer doing(&err, "compare re-score %d", id)
	const side = `(SELECT jsonb_build_object('grading', g.id, 'status', g.state, 'failure_reason', g.failure->'reason',
		'score', ` + rankedScore + `, 'score_all_mlps', g.full_score) FROM gradings g JOIN rounds r ON r.name = g.round WHERE g.id = `

	err = s.snapshot(ctx, func(tx pgx.Tx) (err error) {
		if c.Rescore, err = findRescore(ctx, tx, id); err != nil {
			return err
		}
		if c.From, err = findRound(ctx, tx, c.Rescore.From); err != nil {
			return err
		}
		if c.To, err = findRound(ctx, tx, c.Rescore.To); err != nil {
			return err
		}
		if c.FromEntries, err = findEntries(ctx, tx, `g.round = $1`, c.From.Name); err != nil {
			return err
		}
		if c.ToEntries, err = findEntries(ctx, tx, `g.round = $1`, c.To.Name); err != nil {
			return err
		}
		c.Pairs, err = list[Pair](ctx, tx, `SELECT s.id, s.participant, `+side+`new.source), `+side+`new.id)
			FROM gradings new JOIN submissions s ON s.id = new.submission WHERE new.rescore = $1 ORDER BY new.id`, id)
		if err != nil {
			return err
		}
		c.SubmittedAt, err = value[map[string]time.Time](ctx, tx, `SELECT coalesce(jsonb_object_agg(s.id, s.submitted_at), '{}')
			FROM gradings g JOIN submissions s ON s.id = g.submission WHERE g.rescore = $1`, id)
		if err != nil {
			return err
		}
		// An MLP is known by its weights, wherever each suite has it.
		c.Changes, err = list[Change](ctx, tx, `SELECT g.submission, m.position, m.name, old.reason, new.reason, old.flops, new.flops
			FROM gradings g JOIN mlps m ON m.round = $3 JOIN mlps was ON was.round = $2 AND was.weights = m.weights
			JOIN results new ON new.grading = g.id AND new.position = m.position
			JOIN results old ON old.grading = g.source AND old.position = was.position
			WHERE g.rescore = $1 AND (old.reason, old.flops) <> (new.reason, new.flops) ORDER BY g.id, m.position`, id, c.From.Name, c.To.Name)
		return err
	})
	c.FromScores, c.ToScores = scoresOf(c.FromEntries), scoresOf(c.ToEntries)
	return c, err
}

func scoresOf(entries []ranking.Entry) map[string]float64 {
	scores := make(map[string]float64, len(entries))
	for _, e := range entries {
		scores[e.Submission] = e.Score
	}
	return scores
}
