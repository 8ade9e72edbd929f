package web

import (
	"fmt"
	"net/http"
	"strconv"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rescore"
	"graderd/internal/standing"
	"graderd/store"
)

func (c *call) rescores() (list[contest.Rescore], error) {
	return paged(c, func(page store.Page) ([]contest.Rescore, error) { return c.Store.Rescores(c.ctx, page) })
}

func (c *call) startRescore(o order) (contest.Rescore, error) {
	return rescore.Start(c.ctx, c.Store, c.Inbox, o.act, rescore.Order{From: o.From, To: o.To, Selection: o.Selection, Reuse: o.Reuse, Form: o.form})
}

func (c *call) rescoreID() (int64, error) {
	id, err := strconv.ParseInt(c.r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, deny(http.StatusNotFound, "there is no re-score %.40q", c.r.PathValue("id"))
	}
	return id, nil
}

func (c *call) progress() (contest.Rescore, error) {
	id, err := c.rescoreID()
	if err != nil {
		return contest.Rescore{}, err
	}
	return c.Store.Rescore(c.ctx, id)
}

func (c *call) preview() (rescore.Preview, error) {
	id, err := c.rescoreID()
	if err != nil {
		return rescore.Preview{}, err
	}
	return rescore.Show(c.ctx, c.Store, id)
}

var (
	applyRescore  = conclude(func(c *call, o order, id int64) error { return standing.Apply(c.ctx, c.Store, o.act, id, o.Digest) })
	cancelRescore = conclude(func(c *call, o order, id int64) error { return standing.CancelRescore(c.ctx, c.Store, o.act, id) })
	revertRescore = conclude(func(c *call, o order, id int64) error { return standing.Revert(c.ctx, c.Store, o.act, id) })
)

// conclude makes an action that answers with the re-score as it is afterwards.
func conclude(step func(c *call, o order, id int64) error) func(*call) (contest.Rescore, error) {
	return ordered(func(c *call, o order) (contest.Rescore, error) {
		id, err := c.rescoreID()
		if err != nil {
			return contest.Rescore{}, err
		}
		if err := step(c, o, id); err != nil {
			return contest.Rescore{}, err
		}
		return c.Store.Rescore(c.ctx, id)
	})
}

func toPreview(r contest.Rescore) string { return fmt.Sprint("/admin/rescores/", r.ID) }

type rescoresPage struct {
	list[contest.Rescore]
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
	paging
}

func (c *call) previewPage() (p previewPage, err error) {
	if p.paging, err = c.paging(); err != nil {
		return p, err
	}
	whole, err := c.preview()
	var more bool
	p.Preview, more = whole.Page(p.page)
	p.paging = p.with(more)
	return p, err
}

// previewAnswer is whole, unless a page of it is asked for.
func (c *call) previewAnswer() (any, error) {
	if c.query("limit")+c.query("offset") == "" {
		return c.preview()
	}
	return c.previewPage()
}

func (c *call) previewCSV() error {
	preview, err := c.preview()
	if err != nil {
		return err
	}
	return c.download(fmt.Sprintf("rescore-%d.csv", preview.ID), csvType, preview.WriteCSV)
}
