package web

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
	"graderd/internal/runtimes"
	"graderd/internal/standing"
	"graderd/internal/submission"
)

// A managePage is a round as its admins see it.
type managePage struct {
	report.Round
	RulesText   string
	Predictions contest.Predictions
	Check       rounds.Report
	Unchecked   bool
	// What holds if the round has no quotas of its own.
	DefaultQuota, DefaultTrials int
}

func (c *call) managePage() (p managePage, err error) {
	if p.Round, err = c.roundFor(report.Admin); err != nil {
		return p, err
	}
	var text strings.Builder
	if err := rulebook.Write(&text, p.Rules); err != nil {
		return p, err
	}
	p.RulesText = text.String()
	p.DefaultQuota, p.DefaultTrials = *c.Intake.Quotas.Limit(contest.Settings{}, false, contest.FromParticipant), c.Intake.Quotas.Trials
	// The check needs NATS, and an admin must be able to close or hide a round while that is down.
	if p.Check, err = c.check(); err != nil {
		c.Log.Error("could not check a round", zap.String("round", p.Name), zap.Error(err))
		p.Check, p.Unchecked = rounds.Report{}, true
	}
	p.Predictions, err = c.Store.Predictions(c.ctx, p.Name)
	return p, err
}

// ShownSettings goes into the form, which sends it back.
func (p managePage) ShownSettings() (string, error) {
	text, err := json.Marshal(p.Settings)
	return string(text), err
}

// ShownDeadline is the same for the deadline.
func (p managePage) ShownDeadline() string {
	if p.ClosesAt == nil {
		return ""
	}
	return p.ClosesAt.Format(time.RFC3339Nano)
}

// Overlapping lists the finals that can only be unsealed together with this one.
func (p managePage) Overlapping() (finals []string) {
	for _, problem := range p.Check.Problems {
		if problem.Kind == rounds.SharedWithFinal {
			finals = append(finals, problem.Round)
		}
	}
	return finals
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
func (c *call) amend(o order) (r contest.Rescore, err error) {
	amendment := rounds.Amendment{Drop: o.Drop}
	if amendment.Rules, err = c.parseRules(o.Rules); err != nil {
		return r, err
	}
	if amendment.Shown, err = c.parseRules(c.field("shown_rules")); err != nil {
		return r, err
	}
	r, _, err = rounds.Amend(c.ctx, c.Store, o.act, c.r.PathValue("name"), amendment)
	return r, err
}

// parseRules gives nil for no text.
func (c *call) parseRules(text string) (*contest.Rulebook, error) {
	if text == "" {
		return nil, nil
	}
	known, err := c.allRuntimes()
	if err != nil {
		return nil, err
	}
	rules, err := rulebook.Parse([]byte(text), runtimes.Versions(known))
	if err != nil {
		return nil, contest.Refuse("the rulebook: %w", err)
	}
	return &rules, nil
}

type droppedPredictions struct {
	Round string `json:"round"`
	contest.Predictions
}

func (c *call) dropPredictions(o order) (d droppedPredictions, err error) {
	if o.Before == nil {
		return d, deny(http.StatusBadRequest, "say before which day the submissions must have been sent")
	}
	d.Round = c.r.PathValue("name")
	d.Predictions, err = standing.DropPredictions(c.ctx, c.Store, o.act, d.Round, *o.Before)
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
