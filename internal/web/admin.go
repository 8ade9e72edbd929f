package web

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rescore"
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
		record, err := c.Store.Record(c.ctx, store.Lookup{Submission: id})
		if err != nil {
			return none, err
		}
		return report.Summarize(record.Grading, report.Admin), nil
	})
}

func toAdminView(s report.Summary) string { return "/submissions/" + s.ID + "?view=admin" }

func (c *call) audit() (list[store.AuditEntry], error) {
	return paged(c, func(page store.Page) ([]store.AuditEntry, error) { return c.Store.Audit(c.ctx, page) })
}

func (c *call) rescores() (list[store.Rescore], error) {
	return paged(c, func(page store.Page) ([]store.Rescore, error) { return c.Store.Rescores(c.ctx, page) })
}

func (c *call) startRescore(o order) (none store.Rescore, err error) {
	if o.Selection.Participant, err = c.participant(o.Selection.Participant); err != nil {
		return none, err
	}
	id, err := c.Store.StartRescore(c.ctx, o.act, o.From, o.To, o.Selection)
	if err != nil {
		return none, err
	}
	return c.Store.Rescore(c.ctx, id)
}

func (c *call) rescoreID() (int64, error) {
	id, err := strconv.ParseInt(c.r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, deny(http.StatusNotFound, "there is no re-score %.40q", c.r.PathValue("id"))
	}
	return id, nil
}

func (c *call) preview() (rescore.Preview, error) {
	id, err := c.rescoreID()
	if err != nil {
		return rescore.Preview{}, err
	}
	return rescore.Show(c.ctx, c.Store, id)
}

var (
	applyRescore  = conclude((*store.Store).ApplyRescore)
	cancelRescore = conclude((*store.Store).CancelRescore)
	revertRescore = conclude((*store.Store).RevertRescore)
)

func conclude(step func(*store.Store, context.Context, store.Act, int64) error) func(*call) (store.Rescore, error) {
	return ordered(func(c *call, o order) (store.Rescore, error) {
		id, err := c.rescoreID()
		if err == nil {
			err = step(c.Store, c.ctx, o.act, id)
		}
		if err != nil {
			return store.Rescore{}, err
		}
		return c.Store.Rescore(c.ctx, id)
	})
}

func toQueue[T any](T) string { return "/admin/queue" }

func toPreview(r store.Rescore) string { return fmt.Sprint("/admin/rescores/", r.ID) }

type rescoresPage struct {
	list[store.Rescore]
	Rounds []report.Round
}

func (c *call) rescoresPage() (p rescoresPage, err error) {
	if p.list, err = c.rescores(); err == nil {
		p.Rounds, err = c.allRounds()
	}
	return p, err
}

type previewPage struct {
	rescore.Preview
	Rows list[rescore.Submission]
}

func (c *call) previewPage() (p previewPage, err error) {
	if p.Preview, err = c.preview(); err == nil {
		p.Rows, err = paged(c, from(p.Submissions))
	}
	return p, err
}

func (c *call) previewCSV() error {
	preview, err := c.preview()
	if err != nil {
		return err
	}
	return c.download(fmt.Sprintf("rescore-%d.csv", preview.ID), csvType, preview.WriteCSV)
}
