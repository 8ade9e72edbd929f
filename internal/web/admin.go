package web

import (
	"fmt"
	"net/url"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/report"
)

type queuePage struct {
	api.Queue
	Runtimes []contest.Runtime
}

func (c *call) queuePage() (queuePage, error) {
	queue, err := api.GetQueue.Call(c.ctx, c.caller(), struct{}{})
	if err != nil {
		return queuePage{}, err
	}
	runtimes, err := api.ListRuntimes.Call(c.ctx, c.caller(), everything)
	return queuePage{queue, runtimes.Items}, err
}

// queueRows are one of the queue's lists. Cancels is the part of a submission that a row offers to cancel, if any.
type queueRows struct {
	Items   []dispatch.Item
	Cancels string
}

// Rows makes them for the template.
func (queuePage) Rows(items []dispatch.Item, cancels string) queueRows {
	return queueRows{items, cancels}
}

type auditPage struct {
	api.List[api.AuditEntry]
	Filter url.Values
}

func (c *call) auditPage() (auditPage, error) {
	entries, err := ask(c, api.ListAudit, api.AuditRequest{})
	return auditPage{entries, c.r.URL.Query()}, err
}

type rescoresPage struct {
	api.List[contest.Rescore]
	Rounds []report.Round
}

func (c *call) rescoresPage() (rescoresPage, error) {
	rescores, err := ask(c, api.ListRescores, api.Page{})
	if err != nil {
		return rescoresPage{}, err
	}
	rounds, err := c.allRounds()
	return rescoresPage{rescores, rounds}, err
}

func (c *call) previewPage() (api.Preview, error) {
	return ask(c, api.GetPreview, api.PreviewRequest{Page: api.Page{Limit: api.DefaultPageSize}})
}

func (c *call) previewCSV() error {
	preview, err := ask(c, api.GetPreview, api.PreviewRequest{})
	if err != nil {
		return err
	}
	return c.download(fmt.Sprintf("rescore-%d.csv", preview.ID), csvType, preview.WriteCSV)
}

func (c *call) officialCSV() error {
	scores, err := ask(c, api.ListOfficial, api.OfficialRequest{Page: everything})
	if err != nil {
		return err
	}
	return c.download(scores.Round+"-official.csv", csvType, report.Official{Round: scores.Round, Rows: scores.Items}.WriteCSV)
}
