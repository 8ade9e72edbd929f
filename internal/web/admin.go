package web

import (
	"context"
	"net/http"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

type queue struct {
	store.Overview
	Hosts []store.HostState `json:"hosts"`
}

func (c *call) queue() (q queue, err error) {
	if q.Overview, err = c.Store.Overview(c.ctx); err == nil {
		q.Hosts, err = c.Store.Hosts(c.ctx)
	}
	return q, err
}

type queuePage struct {
	queue
	Runtimes []contest.Runtime
}

func (c *call) queuePage() (p queuePage, err error) {
	if p.queue, err = c.queue(); err == nil {
		p.Runtimes, err = c.allRuntimes()
	}
	return p, err
}

func (c *call) retry(o order) (map[string]int, error) {
	resumed, err := c.Store.Retry(c.ctx, o.act, o.Submission)
	return map[string]int{"resumed": resumed}, err
}

func (c *call) cancel(o order) (map[string]string, error) {
	if o.Submission == "" {
		return nil, deny(http.StatusBadRequest, "name the submission to cancel")
	}
	cancelled := map[string]string{"cancelled": o.Submission}
	return cancelled, Cancel(c.ctx, c.Store, o.act, o.Submission, o.Only, o.Rescore)
}

// Cancel ends what is unfinished of a submission: all of it, only its "gradings" or its "updates", or its grading in one re-score.
func Cancel(ctx context.Context, s *store.Store, act store.Act, submission, only string, rescore int64) error {
	switch {
	case only != "" && only != "gradings" && only != "updates":
		return contest.Refuse("only is %.40q; it must be gradings or updates", only)
	case only == "updates" && rescore != 0:
		return contest.Refuse("updates belong to no re-score; leave the re-score out")
	case only == "updates":
		return s.DropUpdates(ctx, act, submission)
	case rescore != 0:
		return s.CancelInRescore(ctx, act, submission, rescore)
	case only == "gradings":
		return s.CancelGradings(ctx, act, submission)
	}
	return s.Cancel(ctx, act, submission)
}

var (
	disqualify = review((*store.Store).Disqualify)
	reinstate  = review((*store.Store).Reinstate)
)

func review(step func(*store.Store, context.Context, store.Act, string) error) func(*call) (report.Summary, error) {
	return ordered(func(c *call, o order) (none report.Summary, err error) {
		id := c.r.PathValue("id")
		if err := step(c.Store, c.ctx, o.act, id); err != nil {
			return none, err
		}
		return c.summary(id, report.Admin)
	})
}

func toAdminView(s report.Summary) string { return "/submissions/" + s.ID + "?view=admin" }

func (c *call) audit() (list[store.AuditEntry], error) {
	return paged(c, func(page store.Page) ([]store.AuditEntry, error) { return c.Store.Audit(c.ctx, page) })
}

func toQueue[T any](T) string { return "/admin/queue" }
