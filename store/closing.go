package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"graderd/internal/refuse"
)

// CloseRound makes a round refuse the submissions that are sent from a time on. With nil it is open again.
func (s *Store) CloseRound(ctx context.Context, act Act, name string, at *time.Time) (err error) {
	defer doing(&err, "set the deadline of round %q", name)
	return s.change(ctx, func(tx pgx.Tx) error {
		round, err := findRound(ctx, tx, name)
		if err != nil {
			return err
		}
		if round.Unsealed {
			return refuse.ClosedForGood(name)
		}
		if round.Final {
			return refuse.Final(name)
		}
		if err := exec(ctx, tx, `UPDATE rounds SET closes_at = $2 WHERE name = $1`, name, at); err != nil {
			return err
		}
		if at == nil {
			return act.record(ctx, tx, "round open", name)
		}
		return act.record(ctx, tx, "round close", name+" at "+at.UTC().Format(time.RFC3339))
	})
}

// Unseal shows a round's sealed MLPs to participants, ranks by all MLPs, and closes the round. It cannot be undone.
func (s *Store) Unseal(ctx context.Context, act Act, name string) (err error) {
	defer doing(&err, "unseal round %q", name)
	return s.change(ctx, func(tx pgx.Tx) error {
		round, err := findRound(ctx, tx, name)
		if err != nil || round.Unsealed {
			return err
		}
		if round.Final {
			if err := checkFinal(ctx, tx, name); err != nil {
				return err
			}
		}
		if err := exec(ctx, tx, `UPDATE rounds SET unsealed = true, unsealed_at = clock_timestamp(), closes_at = least(closes_at, now()) WHERE name = $1`, name); err != nil {
			return err
		}
		leaks, err := findLeaks(ctx, tx, name)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(leaks, func(l Leak) bool { return l.Through == name && l.Unsealing && (!l.Final || !round.Final) }); i >= 0 {
			if leaks[i].Final {
				return refuse.WouldLeakFinal(leaks[i].Round, leaks[i].MLPs)
			}
			return refuse.WouldLeak(leaks[i].Round, leaks[i].MLPs)
		}
		if err := rebuildStandings(ctx, tx, name); err != nil {
			return err
		}
		// The scores that the pipeline has are now out of date.
		if round.Sealed.Count > 0 {
			if err := announce(ctx, tx, `g.round = $1 AND (r.final OR g.state = `+gradingGraded+`)`, name); err != nil {
				return err
			}
		}
		return act.record(ctx, tx, "round unseal", name)
	})
}

// A Leak is sealed MLPs of an open round or of a final that participants can study through another round.
type Leak struct {
	Round, Through string
	MLPs           int
	Unsealing      bool // they show because the other round is unsealed, not because they are public in it
	Final          bool // Round is one
}

// Warning says what to do about a leak.
func (l Leak) Warning() string {
	return fmt.Sprintf("participants can study %d sealed MLPs of round %s through round %s. Unless you mean that, close %[3]s and re-score nothing into it.", l.MLPs, l.Round, l.Through)
}

// Leaks lists those from and through a round.
func (s *Store) Leaks(ctx context.Context, round string) (_ []Leak, err error) {
	defer doing(&err, "look for leaks of round %q", round)
	return findLeaks(ctx, s.pool, round)
}

func findLeaks(ctx context.Context, q querier, round string) ([]Leak, error) {
	return list[Leak](ctx, q, `SELECT hidden.round, shown.round, count(DISTINCT hidden.position), bool_or(shown.sealed), bool_or(r.final)
		FROM mlps hidden JOIN rounds r ON r.name = hidden.round JOIN mlps shown USING (weights) JOIN rounds other ON other.name = shown.round
		WHERE $1 IN (r.name, other.name) AND hidden.sealed AND (coalesce(r.closes_at, 'infinity') > now() OR `+sealedFinal+`) AND (other.unsealed OR NOT shown.sealed)
		GROUP BY 1, 2 ORDER BY 1, 2`, round)
}
