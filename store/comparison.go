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
	// Replaced is what applying the re-score has taken off the target round's current gradings.
	Replaced []ranking.Entry
	// Causes are those of the MLPs that both leaderboards count, by submission.
	Causes map[string]ranking.Causes
	Suites SuiteChange
	// Counts of MLPs, over all gradings. Those of an unplanned one are in neither.
	ReusedMLPs, RerunMLPs int
}

// A SuiteChange counts the MLPs in which two rounds differ. An MLP is known by its weights.
type SuiteChange struct {
	Dropped  int  `json:"dropped_mlps"`
	Added    int  `json:"added_mlps"`
	NewTruth int  `json:"mlps_with_new_truth"`
	Ranked   bool `json:"other_mlps_ranked"` // whether the two leaderboards count different ones
}

// A Pair is a submission's grading before a re-score, and in it.
type Pair struct {
	Submission, Participant string
	Old, New                Side
	Chosen                  bool // by the participant, as a nomination
}

// A Side is one grading of a Pair. Its scores are nil unless it is graded.
type Side struct {
	Grading     int64          `json:"grading"`
	State       contest.State  `json:"status"`
	Failure     contest.Reason `json:"failure_reason,omitempty"`
	Score       *float64       `json:"score"` // as on the leaderboard
	FullScore   *float64       `json:"score_all_mlps"`
	PublicScore float64        `json:"public_score,omitempty"`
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
		'score', ` + rankedScore + `, 'score_all_mlps', g.full_score, 'public_score', g.public_score) FROM gradings g JOIN rounds r ON r.name = g.round WHERE g.id = `

	err = s.snapshot(ctx, func(tx pgx.Tx) (err error) {
		if c.Rescore, err = findRescore(ctx, tx, id); err != nil {
			return err
		}
		rounds, err := one[struct{ From, To contest.Round }](ctx, tx, `SELECT (SELECT `+roundAs(`x.from_amendment`)+` FROM rounds r WHERE name = x.from_round),
			(SELECT `+roundAs(`x.to_amendment`)+` FROM rounds r WHERE name = x.to_round) FROM rescores x WHERE id = $1`, id)
		if c.From, c.To = rounds.From, rounds.To; err != nil {
			return err
		}
		if c.FromEntries, err = findEntries(ctx, tx, `g.round = $1`, c.From.Name); err != nil {
			return err
		}
		if c.ToEntries, err = findEntries(ctx, tx, `g.round = $1`, c.To.Name); err != nil {
			return err
		}
		c.Pairs, err = list[Pair](ctx, tx, `SELECT s.id, s.participant, `+side+`new.source), `+side+`new.id), s.nominated
			FROM gradings new JOIN submissions s ON s.id = new.submission WHERE new.rescore = $1 ORDER BY new.id`, id)
		if err != nil {
			return err
		}
		c.SubmittedAt, err = value[map[string]time.Time](ctx, tx, `SELECT coalesce(jsonb_object_agg(s.id, s.submitted_at), '{}')
			FROM gradings g JOIN submissions s ON s.id = g.submission WHERE g.rescore = $1`, id)
		if err != nil {
			return err
		}
		c.Replaced, err = list[ranking.Entry](ctx, tx, selectEntries+`g.id IN (SELECT replaced FROM gradings WHERE rescore = $1)`, id)
		if err != nil {
			return err
		}
		err = tx.QueryRow(ctx, `SELECT (SELECT coalesce(sum(reused), 0) FROM gradings WHERE rescore = $1), coalesce(sum(h.count), 0)
			FROM gradings g JOIN shards h ON h.grading = g.id WHERE g.rescore = $1 AND NOT h.reused AND (h.state <> `+shardCancelled+` OR h.attempt > 0)`,
			id).Scan(&c.ReusedMLPs, &c.RerunMLPs)
		if err != nil {
			return err
		}
		return c.compareMLPs(ctx, tx)
	})
	c.FromScores, c.ToScores = scoresOf(c.FromEntries), scoresOf(c.ToEntries)
	return c, err
}

// A match is an MLP of either suite. Its positions are nil where a suite lacks it.
type match struct {
	Old, New             *int
	Name                 string
	SameTruth            bool
	OldRanked, NewRanked bool
}

func (c *Comparison) compareMLPs(ctx context.Context, tx pgx.Tx) error {
	matches, err := list[match](ctx, tx, `SELECT was.position, m.position, coalesce(m.name, ''), coalesce((was.truth, was.final_truth) = (m.truth, m.final_truth), true),
		was.position IS NOT NULL AND ($3 OR NOT was.sealed), m.position IS NOT NULL AND ($4 OR NOT m.sealed)
		FROM`+suiteTable(`$1`)+`was FULL JOIN`+suiteTable(`$2`)+`m USING (weights) ORDER BY m.position`, c.From, c.To, c.From.Unsealed || c.From.Final, c.To.Unsealed || c.To.Final)
	if err != nil {
		return err
	}
	var olds, news []int
	common := map[int]match{}
	for _, m := range matches {
		c.Suites.Ranked = c.Suites.Ranked || m.OldRanked != m.NewRanked
		switch {
		case m.New == nil:
			c.Suites.Dropped++
		case m.Old == nil:
			c.Suites.Added++
		default:
			olds, news, common[*m.New] = append(olds, *m.Old), append(news, *m.New), m
		}
		if !m.SameTruth {
			c.Suites.NewTruth++
		}
	}

	// The rows are as many as submissions times MLPs, so they are summed up as they come.
	rows := query(ctx, tx, `SELECT g.submission, pair.* FROM (SELECT * FROM gradings WHERE rescore = $1 ORDER BY id OFFSET 0) g CROSS JOIN LATERAL (
		SELECT new.position, old.reason, old.flops, (old.detail->'compute')::float8, old.final_mse, old.score,
			new.reason, new.flops, (new.detail->'compute')::float8, new.final_mse, new.score
		FROM unnest($2::int[], $3::int[]) AS m (was, now)
		JOIN (SELECT * FROM results WHERE grading = g.source OFFSET 0) old ON old.position = m.was
		JOIN (SELECT * FROM results WHERE grading = g.id OFFSET 0) new ON new.position = m.now
		WHERE (old.reason, old.flops, old.score) <> (new.reason, new.flops, new.score) ORDER BY m.now) pair`, c.Rescore.ID, olds, news)
	var submission string
	var position int
	before, after := ranking.Mark{Budget: c.From.Rules.FLOPBudget}, ranking.Mark{Budget: c.To.Rules.FLOPBudget}
	c.Causes = map[string]ranking.Causes{}
	_, err = pgx.ForEachRow(rows, []any{
		&submission, &position, &before.Reason, &before.FLOPs, &before.Compute, &before.FinalMSE, &before.Score,
		&after.Reason, &after.FLOPs, &after.Compute, &after.FinalMSE, &after.Score,
	}, func() error {
		m := common[position]
		if before.Reason != after.Reason || before.FLOPs != after.FLOPs {
			c.Changes = append(c.Changes, Change{submission, position, m.Name, before.Reason, after.Reason, before.FLOPs, after.FLOPs})
		}
		if c.Causes[submission] == nil {
			c.Causes[submission] = ranking.Causes{}
		}
		if m.OldRanked && m.NewRanked {
			c.Causes[submission].Add(before, after, m.SameTruth)
		}
		return nil
	})
	return err
}

func scoresOf(entries []ranking.Entry) map[string]float64 {
	scores := make(map[string]float64, len(entries))
	for _, e := range entries {
		scores[e.Submission] = e.Score
	}
	return scores
}
