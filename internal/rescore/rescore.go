// Package rescore starts re-scores, judges their stored runs, and previews them. Package standing applies and reverts them.
package rescore

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/internal/rounds"
	"graderd/internal/shards"
	"graderd/internal/standing"
	"graderd/store"
)

// An Order says what to re-score, and how.
type Order struct {
	From, To  string
	Selection contest.Selection
	// Reuse judges stored runs again wherever the target round cannot have altered them.
	Reuse bool
	// Form, if set, makes the same order a second time return the first one.
	Form string
}

// Start queues new gradings of the submissions that a selection picks. Nobody but admins can see them before they are applied.
func Start(ctx context.Context, s *store.Store, inbox rounds.Inbox, act store.Act, o Order) (r contest.Rescore, err error) {
	if o.Selection.IDs != nil && len(o.Selection.IDs) == 0 {
		return r, EmptyCondition("ids")
	}
	if o.Selection.Participant != "" {
		if o.Selection.Participant, err = contest.PersonName(o.Selection.Participant); err != nil {
			return r, err
		}
		if o.Selection.Participant, err = s.CurrentName(ctx, o.Selection.Participant); err != nil {
			return r, err
		}
	}
	to, err := s.Round(ctx, o.To)
	if err != nil {
		return r, err
	}
	var look rounds.Look
	if o.fills(to) {
		if look, err = inbox.Look(ctx, s, o.From); err != nil {
			return r, err
		}
	}
	err = s.Change(ctx, fmt.Sprintf("start a re-score of round %.100q", o.From), func(tx store.Tx) error {
		id, err := o.start(ctx, tx, look, act)
		if err != nil {
			return err
		}
		r, err = tx.Rescore(ctx, id)
		return err
	})
	return r, err
}

// fills reports whether the order decides who is in a final. Once that is unsealed, its stored finalists do.
func (o Order) fills(to contest.Round) bool { return to.Final && !to.Unsealed && o.From != o.To }

func (o Order) start(ctx context.Context, tx store.Tx, look rounds.Look, act store.Act) (int64, error) {
	if earlier, err := o.earlier(ctx, tx); earlier != 0 || err != nil {
		return earlier, err
	}
	from, err := field(ctx, tx, o.From)
	if err != nil {
		return 0, err
	}
	to, err := field(ctx, tx, o.To)
	if err != nil {
		return 0, err
	}
	if o.fills(to.Round) {
		if err := samePython(from.Round, to.Round); err != nil {
			return 0, err
		}
		problems, err := look.Problems(ctx, tx.Queries, o.From)
		if err != nil {
			return 0, err
		}
		if err := rounds.Refusal(rounds.Filling, o.From, problems); err != nil {
			return 0, err
		}
	}
	sources, err := standing.Pick(o.Selection, from, to)
	if err != nil {
		return 0, err
	}
	if len(sources) == 0 {
		return 0, contest.RefuseAs(contest.ErrNotFound, "no submission of round %q matches", o.From)
	}

	if err := passStandardOn(ctx, tx, act, from.Round, to); err != nil {
		return 0, err
	}

	r := contest.Rescore{
		From: o.From, To: o.To, Selection: o.Selection, Reuse: o.Reuse, Form: o.Form, Why: act.Why,
		FromAmendment: from.Round.Amendment, ToAmendment: to.Round.Amendment,
	}
	if r.ID, err = tx.NewRescoreID(ctx); err != nil {
		return 0, err
	}
	if err := tx.AddRescore(ctx, r); err != nil {
		return 0, err
	}
	if err := tx.AddToRescore(ctx, r, sources, false); err != nil {
		return 0, err
	}
	return r.ID, tx.Audit(ctx, act, "rescore start", fmt.Sprintf("%d: %s from %s to %s", r.ID, english.Plural(len(sources), "submission", ""), o.From, o.To))
}

// passStandardOn keeps an entry near a limit from passing in one round and failing in the next, by the host that came first.
// A re-score that was cancelled or reverted has settled nothing, so a round that is empty again takes the standard anew.
func passStandardOn(ctx context.Context, tx store.Tx, act store.Act, from contest.Round, to standing.Field) error {
	if from.Rules.ReferenceSpeed == 0 {
		return nil
	}
	rescores, err := tx.RescoresInto(ctx, to.Round.Name)
	if err != nil {
		return err
	}
	inUse := len(to.Entries) > 0 || slices.ContainsFunc(rescores, func(r contest.Rescore) bool { return !r.Amendment && r.State == contest.RescoreOpen })
	if !to.Round.AwaitsStandard && inUse {
		return nil
	}
	return shards.TakeStandard(ctx, tx, act, to.Round.Name, from.Rules, true)
}

// samePython keeps a finalist from failing in a Python that it was never tried in.
func samePython(source, final contest.Round) error {
	was, _ := cpython.Named(source.Rules.Python) // a stored rulebook's is known
	is, _ := cpython.Named(final.Rules.Python)
	if was.Minor == is.Minor {
		return nil
	}
	return contest.RefuseAs(contest.ErrConflict, "final %q has Python %s, but its entries were sent to Python %s; create the final with the rulebook from `graderd round show %s --rules`",
		final.Name, is.Minor, was.Minor, source.Name)
}

// earlier is the open re-score that the same form has started, or 0.
func (o Order) earlier(ctx context.Context, tx store.Tx) (int64, error) {
	if o.Form == "" {
		return 0, nil
	}
	open, err := tx.OpenRescoresFrom(ctx, o.From)
	for _, r := range open {
		if reflect.DeepEqual(o, Order{r.From, r.To, r.Selection, r.Reuse, r.Form}) {
			return r.ID, nil
		}
	}
	return 0, err
}

func field(ctx context.Context, tx store.Tx, name string) (standing.Field, error) {
	round, err := tx.Round(ctx, name)
	if err != nil {
		return standing.Field{}, err
	}
	return standing.Load(ctx, tx.Queries, round, standing.Everyone)
}

// EmptyCondition refuses what a script's unset variable leaves, which would otherwise pick everything.
func EmptyCondition(name string) error {
	return contest.Refuse("%s is empty; leave it out to re-score every submission", name)
}
