package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/report"
	"graderd/store"
)

var statesOfGradings = []contest.State{contest.Queued, contest.Running, contest.Parked, contest.Graded, contest.Failed, contest.Cancelled}

func (c *call) filter(audience report.Audience) (f store.Filter, err error) {
	f = store.Filter{Round: c.query("round"), Status: contest.State(c.query("status")), Hidden: c.isAdmin(), Finals: audience == report.Admin}
	if f.Status != "" && !slices.Contains(statesOfGradings, f.Status) {
		return f, deny(http.StatusBadRequest, "status is %.40q; it must be one of %v", f.Status, statesOfGradings)
	}
	if f.Round != "" {
		if _, err := c.findRound(f.Round); err != nil {
			return f, err
		}
	}
	var errs [4]error
	f.Participant, errs[0] = c.participant(c.query("participant"))
	f.Since, errs[1] = input.Time("since", c.query("since"))
	f.Until, errs[2] = input.Time("until", c.query("until"))
	f.Trials, errs[3] = yesOrNo(c.r.URL.Query(), "trials")
	f.Trials = f.Trials || !c.api // a program that does not know of trials must not take them for submissions
	return f, cmp.Or(errs[:]...)
}

func (c *call) submissions() (none list[report.Summary], err error) {
	audience, err := c.audience()
	if err != nil {
		return none, err
	}
	filter, err := c.filter(audience)
	if err != nil {
		return none, err
	}
	return paged(c, func(page store.Page) (summaries []report.Summary, err error) {
		gradings, err := c.Store.Find(c.ctx, filter, page)
		for _, g := range gradings {
			summaries = append(summaries, report.Summarize(g, audience))
		}
		return summaries, err
	})
}

func (c *call) quota() (none report.Quota, err error) {
	round, err := c.findRound(c.r.PathValue("name"))
	if err != nil {
		return none, err
	}
	participant, err := c.participant(c.query("participant"))
	if err != nil || participant == "" {
		return none, cmp.Or(err, deny(http.StatusBadRequest, "name the participant whose quota to show"))
	}
	return c.quotaOf(participant, round)
}

// quotaOf is that of the participant's own token.
func (c *call) quotaOf(participant string, round contest.Round) (report.Quota, error) {
	const day = 24 * time.Hour
	now := time.Now().UTC()
	sent, err := c.Store.SentOn(c.ctx, participant, now)
	allowance := func(trial bool) report.Allowance {
		return report.NewAllowance(admission.Used(sent, round, trial), c.Intake.Quotas.Limit(round.Settings, trial, contest.FromParticipant))
	}
	return report.Quota{Participant: participant, Round: round.Name, Submissions: allowance(false), Trials: allowance(true), RenewsAt: now.Truncate(day).Add(day)}, err
}

type submissionsPage struct {
	list[report.Summary]
	Filter   url.Values
	Statuses []contest.State
	Rounds   []report.Round
	Open     []report.Round
	Quotas   []report.Quota // a participant's, in the open rounds
	quotas   admission.Quotas
}

func (c *call) submissionsPage() (p submissionsPage, err error) {
	p.Filter, p.Statuses, p.quotas = c.r.URL.Query(), statesOfGradings, c.Intake.Quotas
	if p.list, err = c.submissions(); err != nil {
		return p, err
	}
	p.Rounds, err = c.allRounds()
	p.Open = slices.DeleteFunc(slices.Clone(p.Rounds), func(r report.Round) bool { return r.Closed })
	for _, round := range p.Open {
		if c.token.Role == contest.RoleParticipant && err == nil {
			var quota report.Quota
			quota, err = c.quotaOf(c.token.Name, contest.Round{Name: round.Name, Settings: round.Settings})
			p.Quotas = append(p.Quotas, quota)
		}
	}
	return p, err
}

// TakesTrials reports whether any open round does.
func (p submissionsPage) TakesTrials() bool {
	return slices.ContainsFunc(p.Open, func(r report.Round) bool { return *p.quotas.Limit(r.Settings, true, contest.FromParticipant) > 0 })
}

// Filtered reports whether the list leaves anything out.
func (p submissionsPage) Filtered() bool {
	return slices.ContainsFunc([]string{"round", "status", "since", "until"}, func(name string) bool { return p.Filter.Get(name) != "" })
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
