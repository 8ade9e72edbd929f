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

// A Deadline is an admin's order about when a round closes.
type Deadline struct {
	// Open takes the deadline away. Otherwise it is At, or with nil now.
	Open bool
	At   *time.Time
	// Unrank lets it be before some submissions that were accepted, which are then not ranked.
	Unrank bool
	// PublicTruth lets the round take submissions though anyone can download its truth.
	PublicTruth bool
	// Shown, if set, is the deadline that the admin's page had. It is the zero time if there was none.
	Shown *time.Time
}

// A Move is what follows from a Deadline.
type Move struct {
	Round        contest.Round
	Late, InTime []string // the submissions for which that changes
	// Notes say what the admin may not have expected.
	Notes []string
}

// Apply decides on the order, given the round's entries. Closing a closed round with no time leaves its deadline alone.
func (d Deadline) Apply(round contest.Round, entries []store.Candidate, now time.Time) (m Move, err error) {
	if err := d.check(round); err != nil {
		return m, err
	}
	m.Round = round
	m.Round.PublicTruth = round.PublicTruth || d.PublicTruth
	switch {
	case d.Open:
		m.Round.ClosesAt = nil
	case d.At != nil:
		m.Round.ClosesAt = new(d.At.Truncate(time.Microsecond)) // as PostgreSQL keeps it
	case round.ClosedAt(now):
		m.Notes = append(m.Notes, fmt.Sprintf("round %s has been closed since %s, and that stays its deadline.", round.Name, contest.Moment(*round.ClosesAt)))
	default:
		m.Round.ClosesAt = &now
	}
	if round.ClosedAt(now) {
		if err := CheckTruth(m.Round, now, "run `graderd round open "+round.Name+" --public-truth`"); err != nil {
			return m, err
		}
	}
	if was := round.ClosesAt; was != nil && !sameDeadline(was, m.Round.ClosesAt) {
		m.Notes = append(m.Notes, fmt.Sprintf("the deadline was %s. To put it back, run `graderd round close %s --at %s`.", contest.Moment(*was), round.Name, exactly(*was)))
	}

	m.Notes = append(m.Notes, ScheduleNotes(m.Round)...)

	m.Late, m.InTime = Lateness(m.Round, entries)
	if len(m.Late) > 0 && !d.Unrank {
		return m, contest.RefuseAs(contest.ErrConflict, "the round has accepted %s sent at or after %s: %s. Choose a later time, or add --unrank to leave those unranked",
			count(m.Late, "submission"), contest.Moment(*m.Round.ClosesAt), some(m.Late))
	}
	if len(m.Late) > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("these were sent after the deadline, and are no longer ranked: %s.", some(m.Late)))
	}
	if len(m.InTime) > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("these are in time again: %s.", some(m.InTime)))
	}
	return m, nil
}

// ScheduleNotes tell of times that do not fit the deadline.
func ScheduleNotes(round contest.Round) (notes []string) {
	if round.OpensAt != nil && round.ClosedAt(*round.OpensAt) {
		notes = append(notes, fmt.Sprintf("the round closes before it opens, at %s, so it takes nothing.", contest.Moment(*round.OpensAt)))
	}
	if end := round.NominationsCloseAt; end != nil && !round.ClosedAt(*end) {
		notes = append(notes, fmt.Sprintf("nominations close at %s, before the round does. Move that with `graderd round set %s --nominations-close TIME`.", contest.Moment(*end), round.Name))
	}
	if last := round.LastGrant; last != nil && round.ClosesAt != nil && last.After(*round.ClosesAt) {
		notes = append(notes, fmt.Sprintf("a participant was granted time until %s; `graderd participant list` says who.", contest.Moment(*last)))
	}
	return notes
}

func (d Deadline) check(round contest.Round) error {
	switch {
	case round.Unsealed:
		return contest.RefuseAs(contest.ErrConflict, "round %q is unsealed, and so closed for good; create another for further submissions", round.Name)
	case round.Final:
		return contest.RefuseAs(contest.ErrClosed, "round %q is a final, which only `graderd rescore start` fills", round.Name)
	case d.Shown != nil && !sameDeadline(d.Shown, round.ClosesAt):
		return ChangedSince("the deadline")
	case d.At != nil:
		return contest.CheckTime("the deadline", *d.At)
	}
	return nil
}

func sameDeadline(a, b *time.Time) bool {
	return cmp.Or(a, &time.Time{}).Equal(*cmp.Or(b, &time.Time{}))
}

func exactly(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// Lateness lists the entries whose mark does not agree with the round's deadline. That holds only for those that were sent to it.
func Lateness(round contest.Round, entries []store.Candidate) (late, inTime []string) {
	for _, e := range entries {
		switch after := round.Until(e.Until).ClosedAt(e.SubmittedAt); {
		case !e.SentHere || e.Withdrawn || after == e.Late:
		case after:
			late = append(late, e.Submission)
		default:
			inTime = append(inTime, e.Submission)
		}
	}
	return late, inTime
}

// SetDeadline closes a round, moves its deadline, or opens it. It returns what the admin should be told.
func SetDeadline(ctx context.Context, s *store.Store, act store.Act, name string, d Deadline) (notes []string, err error) {
	err = s.Change(ctx, fmt.Sprintf("set the deadline of round %.100q", name), func(tx store.Tx) error {
		round, err := tx.Round(ctx, name)
		if err != nil {
			return err
		}
		entries, err := tx.Entries(ctx, name, standing.Everyone)
		if err != nil {
			return err
		}
		move, err := d.Apply(round, entries, time.Now())
		if err != nil {
			return err
		}
		notes = move.Notes
		if err := tx.UpdateRound(ctx, move.Round); err != nil {
			return err
		}
		if err := standing.MoveDeadline(ctx, tx, move.Late, move.InTime); err != nil {
			return err
		}
		// Which disqualifications came after the nominations had closed may have changed.
		if err := standing.Rank(ctx, tx, move.Round, standing.Everyone); err != nil {
			return err
		}
		action, subject := "round open", name
		if !d.Open {
			action, subject = "round close", name+" at "+move.Round.ClosesAt.UTC().Format(time.RFC3339)
		}
		if round.ClosesAt != nil {
			subject += ", in place of " + round.ClosesAt.UTC().Format(time.RFC3339)
		}
		if len(move.Late) > 0 {
			subject += ", unranking " + some(move.Late)
		}
		return tx.Audit(ctx, act, action, subject)
	})
	return notes, err
}
