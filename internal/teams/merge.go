package teams

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/rounds"
	"graderd/internal/standing"
	"graderd/store"
)

// Merge makes one participant part of another, for good. They then have one quota, one place and one set of nominees.
// It returns what the admin should be told. Doing it twice does no more.
func Merge(ctx context.Context, s *store.Store, act store.Act, from, into string) (notes []string, err error) {
	err = s.Change(ctx, fmt.Sprintf("merge %q into %q", from, into), func(tx store.Tx) error {
		notes = nil
		if done, err := goesBy(ctx, tx, from, into); done || err != nil {
			return err
		}
		var both [2]contest.Participant
		for i, name := range []string{into, from} {
			if both[i], err = tx.Participant(ctx, name); err != nil {
				return err
			}
			if both[i].Banned {
				return contest.RefuseAs(contest.ErrConflict, "%q is banned; lift the ban first, and ban the merged team if you mean that", name)
			}
		}
		if notes, err = merge(ctx, tx, both[1], both[0]); err != nil {
			return err
		}
		return tx.Audit(ctx, act.Changing("%s", strings.Join(notes, " ")), "participant merge", from+" into "+into)
	})
	return notes, err
}

func merge(ctx context.Context, tx store.Tx, from, into contest.Participant) (notes []string, err error) {
	all, err := tx.Rounds(ctx)
	if err != nil {
		return nil, err
	}
	brought, err := tx.SubmissionsOf(ctx, from.Name)
	if err != nil {
		return nil, err
	}
	theirs := func(e store.Candidate) bool {
		return slices.ContainsFunc(brought, func(s contest.Submission) bool { return s.ID == e.Submission })
	}
	if err := tx.Merge(ctx, from.Name, into.Name); err != nil {
		return nil, err
	}
	if into.Prize && !from.Prize {
		notes = append(notes, fmt.Sprintf("%s was not eligible for a prize, so the team is not.", from.Name))
		if err := tx.SetPrize(ctx, into.Name, false); err != nil {
			return nil, err
		}
	}
	for _, round := range all {
		// The grant comes first, since it says when the team's nominations closed.
		if grant := joinedGrant(round.Name, from, into); grant.Submissions > 0 || grant.Until != nil {
			if _, err := rounds.SetGrant(ctx, tx, into.Name, grant); err != nil {
				return nil, err
			}
		}
		entries, err := tx.Entries(ctx, round.Name, into.Name)
		if err != nil {
			return nil, err
		}
		if kept, lost := keptChoices(round, entries); len(lost) > 0 {
			notes = append(notes, fmt.Sprintf("In round %s the team keeps the nominations %s, and loses %s.", round.Name, strings.Join(kept, ", "), strings.Join(lost, ", ")))
			if err := tx.SetNominations(ctx, into.Name, round.Name, kept); err != nil {
				return nil, err
			}
		}
		if round.Unsealed && slices.ContainsFunc(entries, theirs) && slices.ContainsFunc(entries, func(e store.Candidate) bool { return !theirs(e) }) {
			notes = append(notes, fmt.Sprintf("Both took part in round %s, which is unsealed. They now have one place there too.", round.Name))
		}
		if err := standing.Rank(ctx, tx, round, into.Name); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// keptChoices cuts a merged team's down to a round's places. The earliest stay, as they would in a final that is unsealed already.
func keptChoices(round contest.Round, entries []store.Candidate) (kept, lost []string) {
	chosen := standing.Chosen(entries, &round)
	if round.Nominations == 0 || len(chosen) <= round.Nominations {
		return chosen, nil
	}
	return chosen[:round.Nominations], chosen[round.Nominations:]
}

// joinedGrant adds the submissions up, and takes the later time.
func joinedGrant(round string, teams ...contest.Participant) contest.Grant {
	joined := contest.Grant{Round: round}
	for _, team := range teams {
		for _, g := range team.Grants {
			if g.Round != round {
				continue
			}
			joined.Submissions += g.Submissions
			if joined.Until == nil || g.Until != nil && g.Until.After(*joined.Until) {
				joined.Until = g.Until
			}
		}
	}
	return joined
}
