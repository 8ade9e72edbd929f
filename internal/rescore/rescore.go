// Package rescore is what admins do with a re-score, from the command line and the pages alike:
// start it, preview it, and then apply, cancel or revert it.
package rescore

import (
	"context"

	"graderd/internal/contest"
	"graderd/store"
)

// Start queues new gradings of the submissions that a selection picks.
func Start(ctx context.Context, s *store.Store, act store.Act, order store.RescoreOrder) (r store.Rescore, err error) {
	selection := &order.Selection
	if selection.IDs != nil && len(selection.IDs) == 0 {
		return r, EmptyCondition("ids")
	}
	if selection.Participant != "" {
		if selection.Participant, err = contest.PersonName(selection.Participant); err != nil {
			return r, err
		}
	}
	id, err := s.OrderRescore(ctx, act, order)
	if err != nil {
		return r, err
	}
	return s.Rescore(ctx, id)
}

// EmptyCondition refuses what a script's unset variable leaves, which would otherwise pick everything.
func EmptyCondition(name string) error {
	return contest.Refuse("%s is empty; leave it out to re-score every submission", name)
}

// A Conclusion moves a re-score to another state.
type Conclusion struct {
	Verb string
	To   contest.RescoreState
	step func(*store.Store, context.Context, store.Act, int64) error
}

// The conclusions.
var (
	Apply  = Conclusion{"apply", contest.RescoreApplied, (*store.Store).ApplyRescore}
	Cancel = Conclusion{"cancel", contest.RescoreCancelled, (*store.Store).CancelRescore}
	Revert = Conclusion{"revert", contest.RescoreReverted, (*store.Store).RevertRescore}
)

// Do returns the re-score as it is afterwards. Doing it twice does no more.
func (c Conclusion) Do(ctx context.Context, s *store.Store, act store.Act, id int64) (store.Rescore, error) {
	if err := c.step(s, ctx, act, id); err != nil {
		return store.Rescore{}, err
	}
	return s.Rescore(ctx, id)
}
