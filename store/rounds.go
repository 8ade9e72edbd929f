package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
	"graderd/internal/refuse"
)

// roundAs is the contest.Round of a row r, as the amendment that the SQL names has left it.
func roundAs(amendment string) string {
	return `(jsonb_build_object('name', r.name, 'rules', r.rules, 'cores', r.cores, 'dataset', r.dataset,
		'public', r.public, 'sealed', r.sealed, 'unsealed', r.unsealed, 'closes_at', r.closes_at, 'amendment', ` + amendment + `,
		'final', r.final, 'nominations', r.nominations, 'daily_quota', r.daily_quota, 'hidden', r.hidden)
		|| coalesce((SELECT changes FROM rescores edition WHERE edition.id = ` + amendment + `), '{}'))`
}

// roundJSON is the contest.Round of a row r, as it is now.
var roundJSON = roundAs(`r.amendment`)

// CreateRound adds a round whose suite is its public MLPs and then its sealed ones.
// Creating the very same round again does nothing, even after it was amended.
func (s *Store) CreateRound(ctx context.Context, act Act, round contest.Round, suite []contest.MLP) (err error) {
	defer doing(&err, "create round %q", round.Name)
	if err := round.Check(len(suite)); err != nil {
		return err
	}
	hash := sha256.New()
	rows := make([][]any, len(suite))
	for i, m := range suite {
		sealed := i >= round.Public.Count
		truth, final := contest.FloatBytes(m.Truth), contest.FloatBytes(m.FinalTruth)
		fmt.Fprintln(hash, sealed, m.Seed, m.WeightsSHA256, sha256.Sum256(truth), sha256.Sum256(final))
		rows[i] = []any{round.Name, i, sealed, contest.CleanText(m.Name), m.Seed, m.WeightsSHA256, truth, final, m.AvgVariance, m.Sampling}
	}
	suiteHash := fmt.Sprintf("%x", hash.Sum(nil))

	return s.change(ctx, func(tx pgx.Tx) error {
		same, err := value[bool](ctx, tx, `SELECT rules = $2 AND cores = $3 AND suite = $4 FROM rounds WHERE name = $1`,
			round.Name, round.Rules, round.Cores, suiteHash)
		if err == nil && !same {
			return refuse.RoundDiffers(round.Name)
		}
		if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		if err := exec(ctx, tx, `INSERT INTO lanes (cores) VALUES ($1) ON CONFLICT DO NOTHING`, round.Cores); err != nil {
			return err
		}
		err = exec(ctx, tx, `INSERT INTO rounds (name, rules, cores, dataset, public, sealed, suite, closes_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			round.Name, round.Rules, round.Cores, round.Dataset, round.Public, round.Sealed, suiteHash, round.ClosesAt)
		if err == nil && (round.Final || round.Settings != contest.Settings{}) {
			err = saveSettings(ctx, tx, round)
		}
		if err != nil {
			return err
		}
		columns := []string{"round", "position", "sealed", "name", "seed", "weights", "truth", "final_truth", "avg_variance", "sampling"}
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"mlps"}, columns, pgx.CopyFromRows(rows)); err != nil {
			return err
		}
		return act.record(ctx, tx, "round create", round.Name)
	})
}

func saveSettings(ctx context.Context, tx pgx.Tx, r contest.Round) error {
	if err := requireUpgrade(ctx, tx); err != nil {
		return err
	}
	return exec(ctx, tx, `UPDATE rounds SET final = $2, nominations = $3, daily_quota = $4, hidden = $5, closes_at = CASE WHEN $2 THEN least(closes_at, now()) ELSE closes_at END
		WHERE name = $1`, r.Name, r.Final, r.Nominations, r.DailyQuota, r.Hidden)
}

// SetRound changes a round's settings. When it stops being hidden, the pipeline hears of its gradings.
func (s *Store) SetRound(ctx context.Context, act Act, name string, change func(*contest.Settings)) (err error) {
	defer doing(&err, "change the settings of round %q", name)
	return s.change(ctx, func(tx pgx.Tx) error {
		was, err := findRound(ctx, tx, name)
		if err != nil {
			return err
		}
		round := was
		if change(&round.Settings); round.Unsealed && round.Nominations != was.Nominations {
			return refuse.NominationsFixed(name)
		}
		if err := round.Check(round.Public.Count + round.Sealed.Count); err != nil {
			return err
		}
		if err := saveSettings(ctx, tx, round); err != nil {
			return err
		}
		if was.Secret() {
			if err := announce(ctx, tx, `g.round = $1`, name); err != nil {
				return err
			}
		}
		settings, _ := json.Marshal(round.Settings) // numbers always encode
		return act.record(ctx, tx, "round set", fmt.Sprintf("%s %s", name, settings))
	})
}

// Rounds lists all rounds, oldest first.
func (s *Store) Rounds(ctx context.Context) (_ []contest.Round, err error) {
	defer doing(&err, "list the rounds")
	return values[contest.Round](ctx, s.pool, `SELECT `+roundJSON+` FROM rounds r ORDER BY created_at`)
}

// Round finds a round by name.
func (s *Store) Round(ctx context.Context, name string) (_ contest.Round, err error) {
	defer doing(&err, "read round %.100q", name)
	return findRound(ctx, s.pool, name)
}

func findRound(ctx context.Context, q querier, name string) (contest.Round, error) {
	round, err := value[contest.Round](ctx, q, `SELECT `+roundJSON+` FROM rounds r WHERE name = $1`, name)
	return round, found(err, refuse.NoRound(name))
}

// Weights lists the SHA-256 of every MLP's weights, in all rounds.
func (s *Store) Weights(ctx context.Context) (_ []string, err error) {
	defer doing(&err, "list the rounds' weights")
	return values[string](ctx, s.pool, `SELECT DISTINCT weights FROM mlps`)
}
