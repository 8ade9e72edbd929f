package web

import (
	"cmp"
	"context"
	"net/http"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/review"
	"graderd/internal/standing"
	"graderd/store"
)

type desk struct {
	review.List
	paging
}

func (c *call) desk() (d desk, err error) {
	if d.paging, err = c.paging(); err != nil {
		return d, err
	}
	d.List, err = review.ReadList(c.ctx, c.Store, cmp.Or(review.Kind(c.query("kind")), review.Suspects), c.query("decided") == "true", d.page)
	d.paging = d.with(d.More)
	return d, err
}

func (c *call) evidence() (review.Evidence, error) {
	lookup, err := c.lookup()
	if err != nil {
		return review.Evidence{}, err
	}
	return review.Gather(c.ctx, c.Store, lookup, c.Intake.TempDir)
}

var (
	disqualify = decide(standing.Disqualify)
	reopen     = decide(review.Reopen)
	reinstate  = ordered(func(c *call, o order) (report.Summary, error) {
		if o.Restore {
			return c.decide(o, standing.Restore)
		}
		return c.decide(o, standing.Reinstate)
	})
	clearFindings = ordered((*call).clear)
)

type decision func(context.Context, *store.Store, store.Act, string) error

func decide(step decision) func(*call) (report.Summary, error) {
	return ordered(func(c *call, o order) (report.Summary, error) { return c.decide(o, step) })
}

func (c *call) decide(o order, step decision) (report.Summary, error) {
	id := c.r.PathValue("id")
	if err := step(c.ctx, c.Store, o.act, id); err != nil {
		return report.Summary{}, err
	}
	return c.summary(id, report.Admin)
}

type cleared struct {
	report.Summary
	Waiting []review.Kind `json:"still_waiting,omitempty"`
}

func (c *call) clear(o order) (done cleared, err error) {
	id := c.r.PathValue("id")
	if done.Waiting, err = review.Clear(c.ctx, c.Store, o.act, id, review.Clearing{Kind: o.Kind, Shown: o.Findings}); err != nil {
		return done, err
	}
	done.Summary, err = c.summary(id, report.Admin)
	return done, err
}

func (c *call) bans() (list[contest.Ban], error) {
	all, err := c.Store.Bans(c.ctx)
	if err != nil {
		return list[contest.Ban]{}, err
	}
	return paged(c, from(all))
}

// onParticipant takes the name from the order, since a path would end up in logs.
func onParticipant[T any](action func(c *call, act store.Act, name string) (T, error)) func(*call) (T, error) {
	return ordered(func(c *call, o order) (none T, err error) {
		if o.Participant == "" {
			return none, deny(http.StatusBadRequest, "name the participant")
		}
		name, err := contest.PersonName(o.Participant)
		if err != nil {
			return none, err
		}
		return action(c, o.act, name)
	})
}

var (
	ban = onParticipant(func(c *call, act store.Act, name string) (map[string]string, error) {
		return map[string]string{"banned": name}, standing.Ban(c.ctx, c.Store, act, name)
	})
	unban = onParticipant(func(c *call, act store.Act, name string) (map[string]string, error) {
		return map[string]string{"unbanned": name}, standing.Unban(c.ctx, c.Store, act, name)
	})
	erase = onParticipant(func(c *call, act store.Act, name string) (map[string]int, error) {
		submissions, err := c.Store.Erase(c.ctx, act, name)
		return map[string]int{"erased_submissions": submissions}, err
	})
)
