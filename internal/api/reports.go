package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"slices"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// SubmissionID is part of a request about a submission.
type SubmissionID struct {
	ID string `path:"id" json:"-" doc:"the submission's id"`
}

// GradingID picks one of a submission's gradings.
type GradingID struct {
	SubmissionID
	Round   string `query:"round" doc:"the ROUND (default: the one that it was sent to)"`
	Grading int64  `query:"grading" minimum:"1" doc:"show the grading with this NUMBER, and not the current one"`
}

func (g GradingID) lookup() store.Lookup {
	return store.Lookup{Submission: g.ID, Round: g.Round, Grading: g.Grading}
}

// A ReportRequest asks for a grading's report.
type ReportRequest struct {
	GradingID
	Viewer
}

// GetReport reports on a submission.
var GetReport = declare(Spec{
	Route:   "GET /submissions/{id}",
	Access:  AnyToken,
	Summary: "Show a submission's score, and why each MLP failed",
	Details: "Another participant's submission is answered like a missing one.",
}, func(ctx context.Context, c *Caller, r ReportRequest) (report.Report, error) {
	audience, err := c.audience(r.Viewer)
	if err != nil {
		return report.Report{}, err
	}
	return c.report(ctx, r.lookup(), audience, c.owns)
})

// LinkedReport is the participant's view, for anyone who has the key of the submission's link.
func (s *Service) LinkedReport(ctx context.Context, grading GradingID, key string) (report.Report, error) {
	nobody := Caller{Service: s}
	return nobody.report(ctx, grading.lookup(), report.Participant, func(s contest.Submission) bool {
		return subtle.ConstantTimeCompare([]byte(s.LinkKey), []byte(key)) == 1
	})
}

// report shows a grading to an audience, with its place in the queue and the submission's other gradings.
func (c *Caller) report(ctx context.Context, lookup store.Lookup, audience report.Audience, allowed func(contest.Submission) bool) (report.Report, error) {
	record, err := c.record(ctx, lookup, audience, allowed)
	if err != nil {
		return report.Report{}, err
	}
	r := report.New(record.Grading, record.Results, audience)
	r.Ahead = record.Ahead
	if r.Status == contest.Queued || r.Status == contest.Running {
		if r.Forecast, err = c.forecasts.Of(ctx, c.Store, record.Grading.ID); err != nil {
			return r, err
		}
	}
	if record.Undecided {
		r.Submission.Clearance = nil // of other findings
	}
	for _, other := range record.Others {
		r.Others = append(r.Others, report.Summarize(other, audience))
	}
	r.PromotedTo, err = c.promotedTo(ctx, record.Grading.Submission)
	if err != nil {
		return r, err
	}
	attempts, err := c.Store.Attempts(ctx, record.Grading.ID)
	for _, a := range attempts {
		public := a.FirstMLP < record.Grading.Round.FirstSealed()
		if public && a.Ending == contest.AttemptDone && a.Detail != nil && !slices.Contains(r.Images, a.Detail.Image) {
			r.Images = append(r.Images, a.Detail.Image)
		}
	}
	return r, err
}

// promotedTo is the id of the submission that a trial became, if there is one.
func (c *Caller) promotedTo(ctx context.Context, trial contest.Submission) (string, error) {
	if !trial.Trial {
		return "", nil
	}
	id := trial.PromotedID()
	owners, err := c.Store.Owners(ctx, []string{id})
	if err != nil || owners[id] != trial.Participant {
		return "", err
	}
	return id, nil
}

// record answers alike for a submission that is missing and one that the caller may not see.
func (c *Caller) record(ctx context.Context, lookup store.Lookup, audience report.Audience, allowed func(contest.Submission) bool) (store.Record, error) {
	lookup.Unapplied, lookup.Hidden = audience == report.Admin, c.isAdmin()
	record, err := c.Store.Record(ctx, lookup)
	missing := errors.Is(err, contest.ErrNotFound) && !c.Local // who has the database may hear what exactly is missing
	if missing || err == nil && !allowed(record.Grading.Submission) {
		return store.Record{}, contest.RefuseAs(contest.ErrNotFound, "there is no such submission or grading, or it is not yours")
	}
	return record, err
}

// OwnGrading is the current grading of a submission that the caller may act for.
func (c *Caller) OwnGrading(ctx context.Context, id string) (contest.Grading, error) {
	record, err := c.record(ctx, store.Lookup{Submission: id}, report.Participant, c.owns)
	return record.Grading, err
}

// summary is that of a submission's current grading.
func (c *Caller) summary(ctx context.Context, id string, audience report.Audience) (report.Summary, error) {
	record, err := c.Store.Record(ctx, store.Lookup{Submission: id, Hidden: c.isAdmin()})
	if err != nil {
		return report.Summary{}, err
	}
	return report.Summarize(record.Grading, audience), nil
}

// A CompareRequest names two submissions.
type CompareRequest struct {
	A     string `query:"a" required:"true" cli:"arg" doc:"a submission's id"`
	B     string `query:"b" required:"true" cli:"arg" doc:"another's"`
	Round string `query:"round" doc:"the ROUND (default: the one that A was sent to)"`
	Viewer
}

// Compare sets two submissions side by side.
var Compare = declare(Spec{
	Route:   "GET /compare",
	Access:  AnyToken,
	Summary: "Say whether two submissions differ by more than chance, and where",
	Details: "It covers the submissions and the MLPs that the caller may see.",
}, func(ctx context.Context, c *Caller, r CompareRequest) (report.Comparison, error) {
	audience, err := c.audience(r.Viewer)
	if err != nil {
		return report.Comparison{}, err
	}
	a, err := c.record(ctx, store.Lookup{Submission: r.A, Round: r.Round}, audience, c.owns)
	if err != nil {
		return report.Comparison{}, err
	}
	b, err := c.record(ctx, store.Lookup{Submission: r.B, Round: a.Grading.Round.Name}, audience, c.owns)
	if err != nil {
		return report.Comparison{}, err
	}
	return report.Compare(report.New(a.Grading, a.Results, audience), report.New(b.Grading, b.Results, audience))
})

// A SubmissionsRequest picks submissions. Every condition that is set must hold.
type SubmissionsRequest struct {
	Participant string        `query:"participant" doc:"only those of this NAME"`
	Round       string        `query:"round" doc:"only those in this ROUND"`
	Status      contest.State `query:"status" enum:"queued,running,parked,graded,failed,cancelled" doc:"only those with this STATUS: queued, running, parked, graded, failed or cancelled"`
	Since       *time.Time    `query:"since" doc:"only those sent at or after this TIME: 2026-03-01 (UTC) or 2026-03-01T12:00:00+01:00"`
	Until       *time.Time    `query:"until" doc:"only those sent before this TIME"`
	Only        string        `query:"only" enum:"trials,withdrawn,nominated" doc:"only one KIND: trials, withdrawn or nominated"`
	// A program that does not know of trials must not take them for submissions.
	Trials bool `query:"trials" cli:"-" doc:"include trials"`
	Viewer
	Page
}

// ListSubmissions lists current gradings.
var ListSubmissions = declare(Spec{
	Route:   "GET /submissions",
	Access:  AnyToken,
	Summary: "List submissions, latest first: yours, or for an admin everyone's",
}, func(ctx context.Context, c *Caller, r SubmissionsRequest) (none List[report.Summary], err error) {
	audience, err := c.audience(r.Viewer)
	if err != nil {
		return none, err
	}
	participant, err := c.participant(ctx, r.Participant)
	if err != nil {
		return none, err
	}
	if r.Round != "" {
		if _, err := c.findRound(ctx, r.Round); err != nil {
			return none, err
		}
	}
	gradings, err := c.Store.Find(ctx, store.Filter{
		Participant: participant, Round: r.Round, Status: r.Status, Since: r.Since, Until: r.Until, Trials: r.Trials,
		OnlyTrials: r.Only == "trials", OnlyWithdrawn: r.Only == "withdrawn", OnlyNominated: r.Only == "nominated",
		Hidden: c.isAdmin(), Finals: audience == report.Admin || c.isAdmin() && r.Round != "",
	}, r.lookAhead())
	var summaries []report.Summary
	for _, g := range gradings {
		summaries = append(summaries, report.Summarize(g, audience))
	}
	return listOf(r.Page, summaries), err
})
