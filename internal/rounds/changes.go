package rounds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// A form shows values, and sends them back whether or not they were edited. Someone else may have changed them meanwhile.

// Merge carries an edit of a struct over to its present value, field by field. It refuses if an edited field has changed since it was shown.
func Merge[T any](shown, edited, present T) (T, error) {
	was, is, merged := reflect.ValueOf(shown), reflect.ValueOf(edited), reflect.ValueOf(&present).Elem()
	same := func(a, b reflect.Value) bool { return show(a) == show(b) }
	for i := range merged.NumField() {
		if same(was.Field(i), is.Field(i)) {
			continue
		}
		if !same(merged.Field(i), was.Field(i)) && !same(merged.Field(i), is.Field(i)) {
			return present, ChangedSince(keyOf(merged.Type().Field(i)))
		}
		merged.Field(i).Set(is.Field(i))
	}
	return present, nil
}

// show gives a field in a form that is equal for equal values.
func show(v reflect.Value) any {
	if v = reflect.Indirect(v); !v.IsValid() {
		return "the default"
	}
	if moment, ok := v.Interface().(time.Time); ok {
		return moment.UTC().Format(time.RFC3339Nano)
	}
	return v.Interface()
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// Differences says which fields of a struct have changed, and how.
func Differences[T any](before, after T) string {
	was, is := reflect.ValueOf(before), reflect.ValueOf(after)
	var changes []string
	for i := range was.NumField() {
		if old, now := show(was.Field(i)), show(is.Field(i)); old != now {
			changes = append(changes, fmt.Sprintf("%s from %v to %v", keyOf(was.Type().Field(i)), old, now))
		}
	}
	return cmp.Or(strings.Join(changes, ", "), unchanged)
}

const unchanged = "nothing"

// ChangedSince refuses a form whose page showed something that is no longer so.
func ChangedSince(what string) error {
	return contest.RefuseAs(errors.Join(contest.ErrConflict, ErrStalePage), "someone has changed %s since this page was loaded, so nothing was saved; look at it as it is now, and try again", what)
}

// ErrStalePage is a kind of refusal after which a form must show the present values, not those that were sent.
var ErrStalePage = errors.New("the page is out of date")

// Set changes a round's settings. When it stops being hidden, the pipeline hears of its gradings.
func Set(ctx context.Context, s *store.Store, act store.Act, name string, change func(contest.Settings) (contest.Settings, error)) error {
	return s.Change(ctx, fmt.Sprintf("change the settings of round %.100q", name), func(tx store.Tx) error {
		was, err := tx.Round(ctx, name)
		if err != nil {
			return err
		}
		round := was
		if round.Settings, err = change(was.Settings); err != nil {
			return err
		}
		if round.Unsealed && round.Nominations != was.Nominations {
			return contest.RefuseAs(contest.ErrConflict, "round %q is unsealed, so its number of nominations can no longer change", name)
		}
		moved := !sameDeadline(round.NominationsCloseAt, was.NominationsCloseAt)
		if round.Unsealed && moved {
			return contest.RefuseAs(contest.ErrConflict, "round %q is unsealed, so its nominations have closed for good", name)
		}
		if err := round.Check(round.Public.Count + round.Sealed.Count); err != nil {
			return err
		}
		entries, err := tx.Entries(ctx, name, standing.Everyone)
		if err != nil {
			return err
		}
		if teams := Overchosen(entries, round.Nominations); round.Nominations < was.Nominations && len(teams) > 0 {
			return contest.RefuseAs(contest.ErrConflict, "these teams have chosen more than %d: %s. Take some of their choices back first, with `graderd nominate ID --remove`",
				round.Nominations, some(teams))
		}
		if err := tx.UpdateRound(ctx, round); err != nil {
			return err
		}
		if round.Nominations != was.Nominations || moved {
			if err := standing.Rank(ctx, tx, round, standing.Everyone); err != nil {
				return err
			}
		}
		if was.Secret() && !round.Secret() {
			if err := shards.Announce(ctx, tx, standing.IDs(entries)...); err != nil {
				return err
			}
		}
		return tx.Audit(ctx, act.Changing("%s", Differences(was.Settings, round.Settings)), "round set", name)
	})
}

// Overchosen lists the participants who have chosen more entries than a round with so many nominations would count. With none, all count.
func Overchosen(entries []store.Candidate, nominations int) (participants []string) {
	chosen := map[string]int{}
	for _, e := range entries {
		if !e.Chosen || e.State == contest.Failed || e.State == contest.Cancelled {
			continue
		}
		chosen[e.Participant]++
		if nominations > 0 && chosen[e.Participant] == nominations+1 {
			participants = append(participants, e.Participant)
		}
	}
	return participants
}
