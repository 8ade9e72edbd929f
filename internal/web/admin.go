package web

import (
	"context"
	"net/http"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/standing"
	"graderd/store"
)

type queue struct {
	dispatch.Overview
	Hosts []contest.HostState `json:"hosts"`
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
	return cancelled, cancelPart(c.ctx, c.Store, o.act, o.Submission, o.Only, o.Rescore)
}

// cancelPart ends what is unfinished of a submission: all of it, only its "gradings" or its "updates", or its grading in one re-score.
func cancelPart(ctx context.Context, s *store.Store, act store.Act, submission, only string, rescore int64) error {
	switch {
	case only != "" && only != "gradings" && only != "updates":
		return contest.Refuse("only is %.40q; it must be gradings or updates", only)
	case only == "updates" && rescore != 0:
		return contest.Refuse("updates belong to no re-score; leave the re-score out")
	case only == "updates":
		return s.DropUpdates(ctx, act, submission)
	case rescore != 0:
		return standing.CancelInRescore(ctx, s, act, submission, rescore)
	case only == "gradings":
		return standing.CancelGradings(ctx, s, act, submission)
	}
	return standing.Cancel(ctx, s, act, submission)
}

func (c *call) audit() (list[contest.AuditEntry], error) {
	return paged(c, func(page store.Page) ([]contest.AuditEntry, error) {
		return c.Store.Audit(c.ctx, store.AuditFilter{}, page)
	})
}

func toAudit[T any](T) string { return "/admin/audit" }
