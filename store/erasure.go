package store

import (
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
)

// Erased stands in records where an erased participant's name was.
const Erased = "(erased)"

// EraseSubmissions deletes them, and notes what NATS and the hosts must forget. SweepPredictions must follow.
func (t Tx) EraseSubmissions(ctx context.Context, ids []string) error {
	var b batch
	b.add("NoteErasures", args{"submissions": ids})
	b.add("LoosenPredictions", args{"submissions": ids})
	b.add("DeleteSubmissions", args{"submissions": ids})
	return t.send(ctx, "EraseSubmissions", &b)
}

// SweepPredictions deletes those that only erased submissions had, a few at a time.
func (s *Store) SweepPredictions(ctx context.Context) error {
	for {
		if some, err := value[bool](ctx, s, "AnyLoosePrediction", nil); !some {
			return err
		}
		if err := s.Advance(ctx, "delete erased predictions", func(tx Tx) error { return exec(ctx, tx, "SweepPredictions", nil) }); err != nil {
			return err
		}
	}
}

// EraseFromEvents takes a participant's names out of the events after one, and returns the last that it is sure to have seen.
func (t Tx) EraseFromEvents(ctx context.Context, names []string, since int64) (last int64, err error) {
	var b batch
	b.add("Lock", args{"key": eventsLock}) // or a host that is publishing events would mark them as published after this
	b.add("LastEvent", nil).QueryRow(func(row pgx.Row) error { return row.Scan(&last) })
	for _, name := range names {
		b.add("RetractEvents", args{"word": asWord(name), "since": since})
		b.add("EraseWordInEvents", args{"word": asWord(name), "erased": Erased, "since": since})
		b.add("EraseRejections", args{"quoted_name": strconv.Quote(name), "since": since})
	}
	err = t.send(ctx, "EraseFromEvents", &b)
	return last, err
}

// EraseParticipant deletes one whose submissions, of these ids, are gone, and takes each of their names out of every record but the events.
func (t Tx) EraseParticipant(ctx context.Context, names, submissions []string) error {
	var b batch
	for _, name := range names {
		for _, query := range []string{"EraseWordInReasons", "EraseWordInSubmissions", "EraseWordInActsOnTeams"} {
			b.add(query, args{"word": asWord(name), "erased": Erased})
		}
		b.add("EraseActsOfParticipant", args{"name": name, "erased": Erased, "submissions": submissions})
		b.add("DeleteParticipant", args{"name": name, "erased": Erased})
	}
	return t.send(ctx, "EraseParticipant", &b)
}

func asWord(name string) string {
	return `(?<![[:alnum:]_-])` + regexp.QuoteMeta(name) + `(?![[:alnum:]_-])`
}

// An Erasure is a submission that is gone. Its Archive is empty if another submission has the same.
type Erasure struct {
	Submission, Archive string
	SubmittedAt         time.Time
}

// AddErasure is for a submission that was on its way when its participant was erased.
func (s *Store) AddErasure(ctx context.Context, e Erasure) error {
	return exec(ctx, s, "AddErasure", args{"submission": e.Submission, "archive": e.Archive, "submitted_at": e.SubmittedAt})
}

// Erasures lists those since a time, but for any whose id is in use again.
func (s *Store) Erasures(ctx context.Context, since time.Time) ([]Erasure, error) {
	return list[Erasure](ctx, s, "Erasures", args{"since": since})
}

// PruneErasedNames deletes the hashes of the names that were erased longer ago than keep.
func (s *Store) PruneErasedNames(ctx context.Context, keep time.Duration) error {
	return exec(ctx, s, "PruneErasedNames", args{"keep": keep})
}
