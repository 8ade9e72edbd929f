package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"graderd/internal/contest"
)

// Rounds lists all rounds, oldest first.
func (q Queries) Rounds(ctx context.Context) ([]contest.Round, error) {
	return values[contest.Round](ctx, q, "Rounds", nil)
}

// Round finds a round by name.
func (q Queries) Round(ctx context.Context, name string) (contest.Round, error) {
	round, err := value[contest.Round](ctx, q, "Round", args{"name": name})
	return round, ifNone(err, contest.NoRound(name))
}

// RoundVersion finds a round as an amendment leaves it. With 0, that is as it was created.
func (q Queries) RoundVersion(ctx context.Context, name string, amendment int64) (contest.Round, error) {
	round, err := value[contest.Round](ctx, q, "RoundVersion", args{"name": name, "amendment": amendment})
	return round, ifNone(err, contest.NoRound(name))
}

// Amendments lists those of a round that were ever applied, oldest first.
func (q Queries) Amendments(ctx context.Context, round string) ([]contest.Amendment, error) {
	return collect(ctx, q, "Amendments", args{"round": round}, pgx.RowToStructByPos[contest.Amendment])
}

// An Origin is what a round was created with, beside its first version.
type Origin struct {
	Suite    string // its SuiteHash
	Settings *contest.Settings
}

// Origin finds a round's. The Settings are nil if they were not recorded.
func (t Tx) Origin(ctx context.Context, round string) (Origin, error) {
	return one[Origin](ctx, t, "Origin", args{"round": round})
}

// AddRound stores a round whose suite is its public MLPs and then its sealed ones.
func (t Tx) AddRound(ctx context.Context, round contest.Round, suite []contest.MLP) error {
	var b batch
	b.add("AddRound", args{"name": round.Name, "cores": round.Cores, "suite": SuiteHash(suite, round.Public.Count), "final": round.Final, "settings": round.Settings})
	b.addMLPs(round, 0, suite)
	if err := t.send(ctx, "AddRound", &b); err != nil {
		return err
	}
	if err := t.AddVersion(ctx, round); err != nil {
		return err
	}
	return t.UpdateRound(ctx, round)
}

func (b *batch) addMLPs(round contest.Round, first int, mlps []contest.MLP) {
	for i, m := range mlps {
		b.add("AddMLP", args{
			"round": round.Name, "position": first + i, "sealed": first+i >= round.FirstSealed(), "name": m.Name, "seed": m.Seed, "weights": m.WeightsSHA256,
			"truth": contest.FloatBytes(m.Truth), "final_truth": contest.FloatBytes(m.FinalTruth), "avg_variance": m.AvgVariance, "sampling": m.Sampling,
		})
	}
}

// AddSealedMLPs stores some behind all that any version of a round has had, and returns the position of the first.
func (t Tx) AddSealedMLPs(ctx context.Context, round contest.Round, mlps []contest.MLP) (first int, err error) {
	if first, err = value[int](ctx, t, "NextPosition", args{"round": round.Name}); err != nil {
		return 0, err
	}
	var b batch
	b.addMLPs(round, first, mlps)
	return first, t.send(ctx, "AddSealedMLPs", &b)
}

// AddVersion stores a round's rules and parts under its Amendment.
func (t Tx) AddVersion(ctx context.Context, r contest.Round) error {
	return exec(ctx, t, "AddVersion", args{"name": r.Name, "amendment": r.Amendment, "rules": r.Rules, "dataset": r.Dataset, "public": r.Public, "sealed": r.Sealed, "extensions": r.Extensions})
}

// UpdateRound stores all that may change of a round: its settings, its deadline, its seal, and which version is in force.
func (t Tx) UpdateRound(ctx context.Context, r contest.Round) error {
	return exec(ctx, t, "UpdateRound", args{
		"opens_at": r.OpensAt, "nominations_close_at": r.NominationsCloseAt, "ties": r.Ties,
		"name": r.Name, "amendment": r.Amendment, "closes_at": r.ClosesAt, "nominations": r.Nominations, "daily_quota": r.DailyQuota,
		"daily_trials": r.DailyTrials, "hidden": r.Hidden, "public_truth": r.PublicTruth, "unsealed": r.Unsealed,
	})
}

// An Overlap is sealed MLPs of one round that another has too.
type Overlap struct {
	Round, Other  string
	SealedInOther bool
	MLPs          int
}

// Overlaps lists those in which a round is on either side.
func (q Queries) Overlaps(ctx context.Context, round string) ([]Overlap, error) {
	return list[Overlap](ctx, q, "Overlaps", args{"round": round})
}

// SetStandard stores the speeds of some rules for a round whose rulebook names none. Unless told to, it replaces no earlier ones.
func (t Tx) SetStandard(ctx context.Context, round string, of contest.Rulebook, replace bool) (set bool, err error) {
	return value[bool](ctx, t, "SetStandard", args{"name": round, "speed": of.ReferenceSpeed, "varied": of.ReferenceVaried, "gflops": of.ReferenceGFLOPS, "replace": replace})
}
