package store

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// roundAs is the contest.Round of a row r, as the amendment that the SQL names has left it.
func roundAs(amendment string) string {
	return `(SELECT (to_jsonb(r) - 'created_settings') || to_jsonb(v) FROM round_versions v WHERE v.round = r.name AND v.amendment = ` + amendment + `)`
}

// roundJSON is the contest.Round of a row r, as it is now.
var roundJSON = roundAs(`r.amendment`)

const noRound = "there is no round %.100q"

// Rounds lists all rounds, oldest first.
func (q Queries) Rounds(ctx context.Context) (_ []contest.Round, err error) {
	defer doing(&err, "list the rounds")
	return values[contest.Round](ctx, q.db, `SELECT `+roundJSON+` FROM rounds r ORDER BY created_at`)
}

// Round finds a round by name.
func (q Queries) Round(ctx context.Context, name string) (_ contest.Round, err error) {
	defer doing(&err, "read round %.100q", name)
	round, err := value[contest.Round](ctx, q.db, `SELECT `+roundJSON+` FROM rounds r WHERE name = $1`, name)
	return round, found(err, noRound, name)
}

// RoundVersion finds a round as an amendment leaves it. With 0, that is as it was created.
func (q Queries) RoundVersion(ctx context.Context, name string, amendment int64) (_ contest.Round, err error) {
	defer doing(&err, "read a version of round %.100q", name)
	round, err := value[contest.Round](ctx, q.db, `SELECT `+roundAs(`$2`)+` FROM rounds r WHERE name = $1`, name, amendment)
	return round, found(err, noRound, name)
}

// Amendments lists those of a round that were ever applied, oldest first.
func (q Queries) Amendments(ctx context.Context, round string) (_ []contest.Amendment, err error) {
	defer doing(&err, "list the amendments of round %.100q", round)
	return list[contest.Amendment](ctx, q.db, `SELECT x.id, `+roundAs(`x.from_amendment`)+`, `+roundAs(`x.id`)+`, x.why, x.applied_at, x.reverted_at
		FROM rescores x JOIN rounds r ON r.name = x.to_round WHERE r.name = $1 AND x.to_amendment = x.id AND x.applied_at IS NOT NULL ORDER BY x.applied_at`, round)
}

// An Origin is what a round was created with, beside its first version.
type Origin struct {
	Suite    string // its SuiteHash
	Settings *contest.Settings
}

// Origin finds a round's. The Settings are nil if they were not recorded.
func (t Tx) Origin(ctx context.Context, round string) (Origin, error) {
	return one[Origin](ctx, t.db, `SELECT suite, created_settings FROM rounds WHERE name = $1`, round)
}

// SuiteHash is the same for the same MLPs and truth, of which so many are public.
func SuiteHash(suite []contest.MLP, public int) string {
	hash := sha256.New()
	for i, m := range suite {
		fmt.Fprintln(hash, i >= public, m.Seed, m.WeightsSHA256, sha256.Sum256(contest.FloatBytes(m.Truth)), sha256.Sum256(contest.FloatBytes(m.FinalTruth)))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// AddRound stores a round whose suite is its public MLPs and then its sealed ones.
func (t Tx) AddRound(ctx context.Context, round contest.Round, suite []contest.MLP) error {
	err := exec(ctx, t.db, `WITH lane AS (INSERT INTO lanes (cores) VALUES ($2) ON CONFLICT DO NOTHING)
		INSERT INTO rounds (name, cores, suite, final, created_settings) VALUES ($1, $2, $3, $4, $5)`,
		round.Name, round.Cores, SuiteHash(suite, round.Public.Count), round.Final, round.Settings)
	if err != nil {
		return err
	}
	if err := t.AddVersion(ctx, round); err != nil {
		return err
	}
	if err := t.UpdateRound(ctx, round); err != nil {
		return err
	}
	rows := make([][]any, len(suite))
	for i, m := range suite {
		rows[i] = []any{
			round.Name, i, i >= round.Public.Count, contest.CleanText(m.Name), m.Seed, m.WeightsSHA256,
			contest.FloatBytes(m.Truth), contest.FloatBytes(m.FinalTruth), m.AvgVariance, m.Sampling,
		}
	}
	columns := []string{"round", "position", "sealed", "name", "seed", "weights", "truth", "final_truth", "avg_variance", "sampling"}
	_, err = t.tx.CopyFrom(ctx, pgx.Identifier{"mlps"}, columns, pgx.CopyFromRows(rows))
	return err
}

// AddVersion stores a round's rules and parts under its Amendment.
func (t Tx) AddVersion(ctx context.Context, r contest.Round) error {
	return exec(ctx, t.db, `INSERT INTO round_versions VALUES ($1, $2, $3, $4, $5, $6)`, r.Name, r.Amendment, r.Rules, r.Dataset, r.Public, r.Sealed)
}

// UpdateRound stores all that may change of a round: its settings, its deadline, its seal, and which version is in force.
func (t Tx) UpdateRound(ctx context.Context, r contest.Round) error {
	return exec(ctx, t.db, `UPDATE rounds SET amendment = $2, closes_at = $3, nominations = $4, daily_quota = $5, daily_trials = $6, hidden = $7, public_truth = $8,
		unsealed = $9, unsealed_at = CASE WHEN $9 AND NOT unsealed THEN clock_timestamp() ELSE unsealed_at END WHERE name = $1`,
		r.Name, r.Amendment, r.ClosesAt, r.Nominations, r.DailyQuota, r.DailyTrials, r.Hidden, r.PublicTruth, r.Unsealed)
}

// An Overlap is sealed MLPs of one round that another has too.
type Overlap struct {
	Round, Other  string
	SealedInOther bool
	MLPs          int
}

// Overlaps lists those in which a round is on either side.
func (q Queries) Overlaps(ctx context.Context, round string) (_ []Overlap, err error) {
	defer doing(&err, "look for MLPs that round %.100q shares", round)
	return list[Overlap](ctx, q.db, `SELECT own.round, other.round, other.sealed, count(DISTINCT own.position) FROM mlps own JOIN mlps other USING (weights)
		WHERE $1 IN (own.round, other.round) AND own.round <> other.round AND own.sealed GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, round)
}

// Weights lists the SHA-256 of every MLP's weights, in all rounds.
func (q Queries) Weights(ctx context.Context) (_ []string, err error) {
	defer doing(&err, "list the rounds' weights")
	return values[string](ctx, q.db, `SELECT DISTINCT weights FROM mlps`)
}
