package web

import (
	"net/http"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

func (c *call) comparison() (none report.Comparison, err error) {
	audience, err := c.audience()
	if err != nil {
		return none, err
	}
	round := c.query("round")
	var reports [2]report.Report
	for i, id := range []string{c.query("a"), c.query("b")} {
		if id == "" {
			return none, deny(http.StatusBadRequest, "name two submissions, as a and b")
		}
		record, err := c.record(store.Lookup{Submission: id, Round: round}, audience, c.owns)
		if err != nil {
			return none, err
		}
		reports[i], round = report.New(record.Grading, record.Results, audience), record.Grading.Round.Name
	}
	return report.Compare(reports[0], reports[1])
}

type comparisonPage struct {
	report.Comparison
	Chart     chart
	AdminView bool
}

func (c *call) comparisonPage() (p comparisonPage, err error) {
	if p.Comparison, err = c.comparison(); err == nil {
		p.Chart, p.AdminView = differenceChart(p.Comparison), c.adminView()
	}
	return p, err
}

// rivals lists the latest submissions of the same participant that one can be compared with.
func (c *call) rivals(s report.Summary) (others []report.Summary, err error) {
	if c.token.Role == "" || !s.Current {
		return nil, nil
	}
	filter := store.Filter{Participant: s.Participant, Round: s.Round, Status: contest.Graded, Hidden: c.isAdmin(), Finals: c.adminView()}
	gradings, err := c.Store.Find(c.ctx, filter, store.Page{Limit: defaultPageSize})
	for _, g := range gradings {
		if g.Submission.ID != s.ID {
			others = append(others, report.Summarize(g, report.Participant))
		}
	}
	return others, err
}
