package standing

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/store"
)

// Everyone stands for all participants.
const Everyone = ""

// Rank stores a participant's line of a round's leaderboard, and of the finals that are filled from it.
func Rank(ctx context.Context, tx store.Tx, round contest.Round, participant string) error {
	field, err := storeBoard(ctx, tx, round, participant)
	if err != nil {
		return err
	}
	finals, err := tx.FinalsOf(ctx, round.Name)
	if err != nil {
		return err
	}
	for _, final := range finals {
		if final.Unsealed {
			if err := completeFinalists(ctx, tx, final, field, participant); err != nil {
				return err
			}
		}
		if _, err := storeBoard(ctx, tx, final, participant); err != nil {
			return err
		}
	}
	return nil
}

func storeBoard(ctx context.Context, tx store.Tx, round contest.Round, participant string) (Field, error) {
	field, err := Load(ctx, tx.Queries, round, participant)
	if err != nil {
		return field, err
	}
	var best []int64
	for _, entry := range field.Board() {
		best = append(best, entry.Grading)
	}
	return field, tx.SetStandings(ctx, round.Name, participant, best)
}

func completeFinalists(ctx context.Context, tx store.Tx, final contest.Round, source Field, participant string) error {
	stored, err := tx.Finalists(ctx, final.Name, participant)
	if err != nil || !slices.ContainsFunc(stored, func(f store.Finalist) bool { return f.Precedence == nil }) {
		return err
	}
	present := NewShortlist(source.Round, source.Entries, []contest.Selection{{Best: true}})
	return tx.SetFinalists(ctx, final.Name, participant, Shortlist(stored).Complete(source.Round.Name, present))
}

// markCurrent stores which of some submissions' gradings count in a round. It returns those that did not before.
func markCurrent(ctx context.Context, tx store.Tx, round contest.Round, gradings []store.Candidate) ([]int64, error) {
	rescores, err := tx.RescoresInto(ctx, round.Name)
	if err != nil {
		return nil, err
	}
	moves := Reconcile(gradings, Choose(gradings, numbers(inForce(rescores)), round.Amendment))
	if len(moves.Unmark)+len(moves.Mark)+len(moves.Succeed)+len(moves.Abandon) == 0 {
		return nil, nil
	}
	if err := tx.MoveCurrent(ctx, moves.Unmark, moves.Mark); err != nil {
		return nil, err
	}
	if err := tx.AddSuccessors(ctx, moves.Succeed, round.Amendment); err != nil {
		return nil, err
	}
	return moves.Mark, tx.Stop(ctx, moves.Abandon, contest.Obsolete)
}

// updateRound stores and announces all that follows from a change to a round's re-scores or its amendment.
// It halts only after it has dealt with the submissions whose gradings have all ended, which are nearly all.
func updateRound(ctx context.Context, tx store.Tx, round contest.Round) error {
	update := func(gradings []store.Candidate) error {
		marked, err := markCurrent(ctx, tx, round, gradings)
		if err != nil {
			return err
		}
		return shards.Announce(ctx, tx, marked...)
	}
	gradings, err := tx.Candidates(ctx, round.Name)
	if err != nil {
		return err
	}
	var last int64
	moving := map[string]bool{}
	for _, g := range gradings {
		if last = max(last, g.Grading); !g.State.Ended() {
			moving[g.Submission] = true
		}
	}
	if err := update(slices.DeleteFunc(gradings, func(g store.Candidate) bool { return moving[g.Submission] })); err != nil {
		return err
	}
	if err := tx.Halt(ctx); err != nil {
		return err
	}
	if gradings, err = tx.LaterCandidates(ctx, round.Name, slices.Collect(maps.Keys(moving)), last); err != nil {
		return err
	}
	if err := update(gradings); err != nil {
		return err
	}
	return Rank(ctx, tx, round, Everyone)
}

// updateSubmissions stores all that follows from a change to some submissions, in every round that has them.
func updateSubmissions(ctx context.Context, tx store.Tx, submissions ...string) error {
	gradings, err := tx.CandidatesOf(ctx, submissions...)
	if err != nil {
		return err
	}
	byRound := map[string][]store.Candidate{}
	for _, g := range gradings {
		byRound[g.Round] = append(byRound[g.Round], g)
	}
	for _, name := range slices.Sorted(maps.Keys(byRound)) {
		round, err := tx.Round(ctx, name)
		if err != nil {
			return err
		}
		if _, err := markCurrent(ctx, tx, round, byRound[name]); err != nil {
			return err
		}
		if err := Rank(ctx, tx, round, owner(byRound[name])); err != nil {
			return err
		}
	}
	return nil
}

// owner is the one participant of some gradings, or else Everyone.
func owner(gradings []store.Candidate) string {
	if slices.ContainsFunc(gradings, func(g store.Candidate) bool { return g.Participant != gradings[0].Participant }) {
		return Everyone
	}
	return gradings[0].Participant
}

// RecordOutcome commits how a shard ended, and all that follows if its grading ends with it.
func RecordOutcome(ctx context.Context, s *store.Store, lease store.Lease, outcome contest.Outcome) error {
	finished, err := shards.Finish(ctx, s, lease, outcome)
	if err != nil {
		return err
	}
	return s.Advance(ctx, fmt.Sprint("record the outcome of shard ", lease.Shard), func(tx store.Tx) error {
		grading, err := finished.Record(ctx, tx)
		if err != nil {
			return err
		}
		return Progressed(ctx, tx, grading)
	})
}

// Progressed ranks a grading if it has just ended and counts, and adds it to its round's open amendment.
func Progressed(ctx context.Context, tx store.Tx, grading int64) error {
	entry, current, err := tx.Entry(ctx, grading)
	if err != nil || !current || !entry.State.Ended() {
		return err
	}
	open, err := tx.OpenRescoresFrom(ctx, entry.Round)
	if err != nil {
		return err
	}
	for _, r := range open {
		if r.Amendment && Amendable(entry) {
			if err := tx.AddToRescore(ctx, r, []int64{grading}, true); err != nil {
				return err
			}
		}
	}
	round, err := tx.Round(ctx, entry.Round)
	if err != nil {
		return err
	}
	return Rank(ctx, tx, round, entry.Participant)
}

// Accepted adds a new submission's grading to the open re-scores that would have picked it.
func Accepted(ctx context.Context, tx store.Tx, grading int64) error {
	entry, current, err := tx.Entry(ctx, grading)
	if err != nil || !current {
		return err
	}
	open, err := tx.OpenRescoresFrom(ctx, entry.Round)
	if err != nil {
		return err
	}
	for _, r := range open {
		to, err := tx.Round(ctx, r.To)
		if err != nil {
			return err
		}
		if joins(r, to, entry) {
			if err := tx.AddToRescore(ctx, r, []int64{grading}, false); err != nil {
				return err
			}
		}
	}
	if !entry.State.Ended() {
		return nil
	}
	return Progressed(ctx, tx, grading)
}
