package standing

import (
	"fmt"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// matches applies the conditions that an entry meets by itself.
func matches(s contest.Selection, e store.Candidate) bool {
	switch {
	case len(s.IDs) > 0 && !slices.Contains(s.IDs, e.Submission):
		return false
	case s.Participant != "" && s.Participant != e.Participant:
		return false
	case s.Since != nil && e.SubmittedAt.Before(*s.Since):
		return false
	}
	return s.Until == nil || e.SubmittedAt.Before(*s.Until)
}

// Pick lists the gradings that a re-score takes from one round into another. It takes those that are cancelled or disqualified only by name.
// An unsealed final takes only its stored finalists, whatever has happened in the source since.
func Pick(s contest.Selection, from, to Field) (gradings []int64, err error) {
	frozen := to.Round.Final && to.Round.Unsealed && from.Round.Name != to.Round.Name
	finalists := to.Finalists.IDs()
	for _, id := range s.IDs {
		if err := checkNamed(from, id); err != nil {
			return nil, err
		}
		if frozen && !finalists[id] {
			return nil, contest.RefuseAs(contest.ErrConflict, "submission %q was not in line for final %q when that was unsealed, so it cannot count there; leave it out", id, to.Round.Name)
		}
	}

	sets := []map[string]bool{}
	if frozen {
		sets = append(sets, finalists)
	}
	switch {
	case !s.Best:
	case frozen:
		sets = append(sets, to.Finalists.Due().IDs())
	case to.Round.Final && from.Round.Name != to.Round.Name && from.Round.Nominations == 0:
		sets = append(sets, NewShortlist(from.Round, from.Entries, []contest.Selection{s}).Due().IDs())
	default:
		sets = append(sets, leaders(from))
	}
	switch {
	case !s.Nominated:
	case frozen:
		sets = append(sets, to.Finalists.Due().IDs())
	case from.Round.Nominations == 0:
		return nil, fmt.Errorf("%w; for each team's best, use --best", noNominations(from.Round.Name))
	default:
		sets = append(sets, nominated(from))
	}
	for _, e := range from.Entries {
		eligible := !e.Withdrawn && !e.Late && !e.Banned && (len(s.IDs) > 0 || e.State != contest.Cancelled && !e.Barred())
		inAll := !slices.ContainsFunc(sets, func(set map[string]bool) bool { return !set[e.Submission] })
		if eligible && inAll && matches(s, e) {
			gradings = append(gradings, e.Grading)
		}
	}
	return gradings, nil
}

func checkNamed(from Field, id string) error {
	i := slices.IndexFunc(from.Entries, func(e store.Candidate) bool { return e.Submission == id })
	switch {
	case i < 0:
		return contest.RefuseAs(contest.ErrNotFound, "round %q has no submission %.100q", from.Round.Name, id)
	case from.Entries[i].Withdrawn:
		return contest.RefuseAs(contest.ErrConflict, "submission %q was withdrawn; leave it out", id)
	case from.Entries[i].Late:
		return contest.RefuseAs(contest.ErrConflict, "submission %q was sent after the deadline; leave it out, or move the deadline", id)
	}
	return nil
}

func leaders(f Field) map[string]bool {
	ids := map[string]bool{}
	for _, e := range f.Board() {
		ids[e.Submission] = true
	}
	return ids
}

func nominated(f Field) map[string]bool {
	ids := map[string]bool{}
	for _, n := range Nominees(f.Round, f.Entries) {
		ids[n.Submission] = true
	}
	return ids
}

// joins reports whether a new submission comes into an open re-score of its round.
// Within one round there is no need: its live grading is as new as the re-score's. An unsealed round takes nothing new.
func joins(r contest.Rescore, to contest.Round, e store.Candidate) bool {
	s := r.Selection
	return r.From != r.To && !to.Unsealed && !s.Best && !s.Nominated && len(s.IDs) == 0 && matches(s, e)
}

// Amendable reports whether an amendment judges an entry again. One that is unfinished joins when it ends.
func Amendable(e store.Candidate) bool {
	return (e.State == contest.Graded || e.State == contest.Failed) && !e.Barred()
}
