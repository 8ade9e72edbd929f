package web

import (
	"net/http"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/internal/rescore"
	"graderd/internal/rulebook"
	"graderd/internal/runtimes"
	"graderd/internal/submission"
	"graderd/store"
)

// A managePage is a round as its admins see it.
type managePage struct {
	report.Round
	RulesText   string
	Predictions store.Predictions
	HostsQuota  int
}

func (c *call) managePage() (p managePage, err error) {
	if p.Round, err = c.roundFor(report.Admin); err != nil {
		return p, err
	}
	var text strings.Builder
	if err := rulebook.Write(&text, p.Rules); err != nil {
		return p, err
	}
	p.RulesText, p.HostsQuota = text.String(), c.Intake.Quota
	p.Predictions, err = c.Store.Predictions(c.ctx, p.Name)
	return p, err
}

func (c *call) allRuntimes() ([]contest.Runtime, error) {
	added, err := c.Store.Runtimes(c.ctx)
	return runtimes.Merge(c.BuiltIn, added), err
}

func (c *call) runtimes() (list[contest.Runtime], error) {
	all, err := c.allRuntimes()
	if err != nil {
		return list[contest.Runtime]{}, err
	}
	return paged(c, from(all))
}

// amend takes no truth, since a dataset is on an admin's own host.
func (c *call) amend(o order) (r store.Rescore, err error) {
	amendment := rescore.Amendment{Drop: o.Drop}
	if o.Rules != "" {
		known, err := c.allRuntimes()
		if err != nil {
			return r, err
		}
		rules, err := rulebook.Parse([]byte(o.Rules), runtimes.Versions(known))
		if err != nil {
			return r, contest.Refuse("the rulebook: %w", err)
		}
		amendment.Rules = &rules
	}
	r, _, err = rescore.Amend(c.ctx, c.Store, o.act, c.r.PathValue("name"), amendment)
	return r, err
}

type droppedPredictions struct {
	Round string `json:"round"`
	store.Predictions
}

func (c *call) dropPredictions(o order) (d droppedPredictions, err error) {
	if o.Before == nil {
		return d, deny(http.StatusBadRequest, "say before which day the submissions must have been sent")
	}
	d.Round = c.r.PathValue("name")
	d.Predictions, err = c.Store.DropPredictions(c.ctx, o.act, d.Round, *o.Before)
	return d, err
}

type official struct {
	Round string `json:"round"`
	list[report.OfficialRow]
}

func (c *call) allOfficial() (report.Official, error) {
	gradings, err := c.Store.Imports(c.ctx, c.r.PathValue("name"))
	return report.NewOfficial(c.r.PathValue("name"), gradings), err
}

func (c *call) official() (o official, err error) {
	all, err := c.allOfficial()
	if o.Round = all.Round; err == nil {
		o.list, err = paged(c, from(all.Rows))
	}
	return o, err
}

func (c *call) officialCSV() error {
	all, err := c.allOfficial()
	if err != nil {
		return err
	}
	return c.download(all.Round+"-official.csv", csvType, all.WriteCSV)
}

// importOne takes one row of an import: its cells in the query, and its archive as the body.
func (c *call) importOne() (none report.Summary, err error) {
	act, err := c.act(c.query("why"))
	if err != nil {
		return none, err
	}
	sub, err := intake.ReadPastSubmission(c.query, c.r.PathValue("name"), time.Now())
	if err != nil {
		return none, contest.Refuse("%w", err)
	}
	if err := c.limitBody(submission.MaxArchiveBytes, uploadTime); err != nil {
		return none, err
	}
	if err := c.Intake.Take(c.ctx, sub, c.r.Body); err != nil {
		return none, err
	}
	if err := c.Store.NoteImport(c.ctx, act, sub.Round, []contest.Submission{sub}); err != nil {
		return none, err
	}
	return c.summary(sub.ID, report.Admin)
}
