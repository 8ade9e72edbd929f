package rounds

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"graderd/internal/contest"
	"graderd/internal/standing"
	"graderd/store"
)

const mostGranted = 10_000

// A Grant gives one participant more submissions or more time in a round. What is not set stays, and what is set replaces an earlier grant's.
type Grant struct {
	Participant, Round string
	Submissions        *int
	Until              *time.Time
	End                bool // takes what is left of both
}

// after is what the participant then has. Ending gives no time that they did not have.
func (g Grant) after(before contest.Grant, now time.Time) contest.Grant {
	granted := contest.Grant{Round: g.Round, Submissions: *cmp.Or(g.Submissions, &before.Submissions), Until: cmp.Or(g.Until, before.Until)}
	if g.End {
		granted.Submissions = 0
		if before.Until != nil && before.Until.After(now) {
			granted.Until = &now
		}
	}
	return granted
}

// Give returns what the admin should be told.
func (g Grant) Give(ctx context.Context, s *store.Store, act store.Act) (notes []string, err error) {
	err = s.Change(ctx, fmt.Sprintf("grant %q more in round %.100q", g.Participant, g.Round), func(tx store.Tx) error {
		round, err := tx.Round(ctx, g.Round)
		if err != nil {
			return err
		}
		if err := g.check(round); err != nil {
			return err
		}
		if _, err := tx.Participant(ctx, g.Participant); err != nil {
			return err
		}
		before, err := tx.GrantOf(ctx, g.Round, g.Participant)
		if err != nil {
			return err
		}
		granted := g.after(before, time.Now())
		inTime, err := SetGrant(ctx, tx, g.Participant, granted)
		if err != nil {
			return err
		}
		if len(inTime) > 0 {
			notes = append(notes, fmt.Sprintf("these were late, and are ranked again: %s.", some(inTime)))
		}
		if g.Until != nil && !round.ClosedAt(*g.Until) {
			notes = append(notes, "the round is open at that time anyway, so it gives them nothing unless the round closes earlier.")
		}
		return tx.Audit(ctx, act.Changing("%s", Differences(before, granted)), "participant grant", g.Participant+" in round "+g.Round)
	})
	return notes, err
}

func (g Grant) check(round contest.Round) error {
	switch {
	case round.Final || round.Unsealed:
		return contest.RefuseAs(contest.ErrConflict, "round %q takes no submissions, as it is a final or is unsealed", round.Name)
	case g.End == (g.Submissions != nil || g.Until != nil):
		return contest.Refuse("give a number of submissions, a time, or both; or else end the grant")
	case g.Submissions != nil && (*g.Submissions < 0 || *g.Submissions > mostGranted):
		return contest.Refuse("%d submissions were asked for; grant 0 to %d", *g.Submissions, mostGranted)
	case g.Until == nil:
		return nil
	}
	round.LastGrant = g.Until
	return cmp.Or(contest.CheckTime("until", *g.Until), CheckTruth(round, time.Now(), "run `graderd round open "+round.Name+" --public-truth`"))
}

// SetGrant stores a participant's, and all that follows from their deadline. It refuses to make an accepted submission late.
func SetGrant(ctx context.Context, tx store.Tx, participant string, grant contest.Grant) (inTime []string, err error) {
	round, err := tx.Round(ctx, grant.Round)
	if err != nil {
		return nil, err
	}
	if err := tx.SetGrant(ctx, participant, grant); err != nil {
		return nil, err
	}
	entries, err := tx.Entries(ctx, round.Name, participant)
	if err != nil {
		return nil, err
	}
	late, inTime := Lateness(round, entries)
	if len(late) > 0 {
		return nil, contest.RefuseAs(contest.ErrConflict, "the round has accepted %s that would then be late: %s. Choose a later time, or disqualify those", count(late, "submission"), some(late))
	}
	if round.Unsealed { // who is ranked there is settled
		inTime = nil
	}
	if err := standing.MoveDeadline(ctx, tx, nil, inTime); err != nil {
		return nil, err
	}
	return inTime, standing.Rank(ctx, tx, round, participant)
}
