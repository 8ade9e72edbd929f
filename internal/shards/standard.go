package shards

import (
	"context"
	"math"

	"graderd/internal/contest"
	"graderd/store"
)

// SetStandard makes a host the standard one of a round, unless another was quicker. It returns the rules as they then are.
func SetStandard(ctx context.Context, s *store.Store, round contest.Round, host string, speed contest.Speed) (rules contest.Rulebook, err error) {
	standard := contest.Rulebook{
		ReferenceSpeed: math.Round(100*speed.Index) / 100, ReferenceVaried: math.Round(1000*speed.Varied) / 1000, ReferenceGFLOPS: math.Round(10*speed.GFLOPS) / 10,
	}
	err = s.Change(ctx, "set the standard host of round "+round.Name, func(tx store.Tx) error {
		if err := TakeStandard(ctx, tx, store.Act{Who: "host " + host, Why: "it was the first to grade in the round"}, round.Name, standard, false); err != nil {
			return err
		}
		now, err := tx.RoundVersion(ctx, round.Name, round.Amendment)
		rules = now.Rules
		return err
	})
	return rules, err
}

// TakeStandard gives a round the standard host of some rules. One that its rulebook names comes first, and so does an earlier one, unless it is to be replaced.
func TakeStandard(ctx context.Context, tx store.Tx, act store.Act, round string, of contest.Rulebook, replace bool) error {
	set, err := tx.SetStandard(ctx, round, of, replace)
	if err != nil || !set {
		return err
	}
	return tx.Audit(ctx, act.Changing("reference_speed %g, reference_varied %g, reference_gflops %g", of.ReferenceSpeed, of.ReferenceVaried, of.ReferenceGFLOPS), "round standard", round)
}
