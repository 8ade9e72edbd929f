package web

import (
	"cmp"
	"net/url"
	"slices"

	"graderd/internal/admission"
	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/standing"
)

type submissionsPage struct {
	api.List[report.Summary]
	Filter   url.Values
	Statuses []contest.State
	Rounds   []report.Round
	Open     []report.Round
	Quotas   []report.Quota // a participant's, in the open rounds
	quotas   admission.Quotas
}

func (c *call) submissionsPage() (p submissionsPage, err error) {
	p.Filter, p.quotas = c.r.URL.Query(), c.Intake.Quotas
	p.Statuses = []contest.State{contest.Queued, contest.Running, contest.Parked, contest.Graded, contest.Failed, contest.Cancelled}
	p.List, err = ask(c, api.ListSubmissions, api.SubmissionsRequest{Trials: true})
	if err != nil {
		return p, err
	}
	p.Rounds, err = c.allRounds()
	if err != nil {
		return p, err
	}
	p.Open = slices.DeleteFunc(slices.Clone(p.Rounds), func(r report.Round) bool { return r.Closed || r.NotOpenYet })
	if c.token.Role != contest.RoleParticipant {
		return p, nil
	}
	for _, round := range p.Open {
		quota, err := api.GetQuota.Call(c.ctx, c.caller(), api.QuotaRequest{RoundName: api.RoundName{Round: round.Name}})
		if err != nil {
			return p, err
		}
		p.Quotas = append(p.Quotas, quota)
	}
	return p, nil
}

// CSV is the address of the whole list as a file.
func (p submissionsPage) CSV() string { return "/submissions.csv?" + p.Filter.Encode() }

func (c *call) submissionsCSV() error {
	request := api.SubmissionsRequest{Trials: true}
	if err := c.readAddress(&request); err != nil {
		return err
	}
	request.Page = everything
	all, err := api.ListSubmissions.Call(c.ctx, c.caller(), request)
	if err != nil {
		return err
	}
	return c.download("submissions.csv", csvType, report.Summaries(all.Items).WriteCSV)
}

// InSealedFinal reports whether a grading is one that only the admins' view shows.
func (p submissionsPage) InSealedFinal(s report.Summary) bool {
	return slices.ContainsFunc(p.Rounds, func(r report.Round) bool { return r.Name == s.Round && r.Final && !r.Unsealed })
}

// TakesTrials reports whether any open round does.
func (p submissionsPage) TakesTrials() bool {
	return slices.ContainsFunc(p.Open, func(r report.Round) bool { return *p.quotas.Limit(r.Settings, true, contest.FromParticipant) > 0 })
}

// Filtered reports whether the list leaves anything out.
func (p submissionsPage) Filtered() bool {
	return slices.ContainsFunc([]string{"round", "status", "since", "until", "only"}, func(name string) bool { return p.Filter.Get(name) != "" })
}

// News says how the latest submission to end did, for screen readers.
func (p submissionsPage) News() string {
	var last report.Summary
	for _, s := range p.Items {
		if s.EndedAt != nil && (last.EndedAt == nil || s.EndedAt.After(*last.EndedAt)) {
			last = s
		}
	}
	return news(last)
}

func news(s report.Summary) string {
	if !s.Status.Ended() && s.Status != contest.Parked {
		return ""
	}
	text := cmp.Or(s.FileName, s.ID) + ": " + s.Message
	if s.Score != nil {
		text += " Score " + report.Score(s.Score) + "."
	}
	return text
}

func (c *call) linkedReport() (report.Report, error) {
	c.w.Header().Set("Referrer-Policy", "no-referrer")
	c.w.Header().Set("X-Robots-Tag", "noindex")
	c.token = contest.Token{} // the page is the same for all, and has no form that would need a referrer
	var grading api.GradingID
	if err := c.readAddress(&grading); err != nil {
		return report.Report{}, err
	}
	return c.service.LinkedReport(c.ctx, grading, c.r.PathValue("key"))
}

// rivals lists the latest submissions of the same participant that one can be compared with.
func (c *call) rivals(s report.Summary) ([]report.Summary, error) {
	if c.token.Role == "" || !s.Current {
		return nil, nil
	}
	request := api.SubmissionsRequest{Participant: s.Participant, Round: s.Round, Status: contest.Graded}
	graded, err := api.ListSubmissions.Call(c.ctx, c.caller(), request)
	return slices.DeleteFunc(graded.Items, func(other report.Summary) bool { return other.ID == s.ID }), err
}

// A nomination is where a submission stands among its participant's nominees.
type nomination struct {
	Round    report.Round
	Nominees []standing.Nominee
	Counts   bool
}

// nominationOf is nil where a submission cannot be nominated.
func (c *call) nominationOf(s report.Summary) (*nomination, error) {
	round, err := c.Store.Round(c.ctx, s.Round)
	if err != nil || round.Nominations == 0 || c.token.Role == "" || !s.Current || s.Status.Ended() && s.Score == nil {
		return nil, err
	}
	theirs, err := c.Store.RoundFor(c.ctx, round, s.Participant)
	if err != nil {
		return nil, err
	}
	n := &nomination{Round: report.NewRound(theirs)}
	n.Nominees, err = standing.ListNominees(c.ctx, c.Store.Queries, round, s.Participant)
	for _, nominee := range n.Nominees {
		n.Counts = n.Counts || nominee.Submission == s.ID
	}
	return n, err
}

type comparisonPage struct {
	report.Comparison
	Chart     chart
	AdminView bool
}

func (c *call) comparisonPage() (comparisonPage, error) {
	comparison, err := ask(c, api.Compare, api.CompareRequest{})
	if err != nil {
		return comparisonPage{}, err
	}
	return comparisonPage{comparison, differenceChart(comparison), c.adminView()}, nil
}
