package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/people"
	"graderd/internal/report"
)

const submissionPage = "/submissions/{id}"

// A SubmitRequest brings an archive.
type SubmitRequest struct {
	Round       string `query:"round" required:"true" doc:"the ROUND"`
	Participant string `query:"participant" doc:"the participant's NAME, unless a participant's token gives it"`
	ID          string `query:"id" doc:"the submission's ID, which a participant's token cannot choose (default: a random one)"`
	Trial       bool   `query:"trial" doc:"only try it on two public MLPs, ahead of the queue and with a quota of its own"`
	FileName    string `query:"file_name" cli:"-" doc:"what lists call it"`
	Form        string `form:"form"` // tells a form that is sent twice from two forms
	// FromPerson also takes one .py file, and refuses at once what is not a valid submission.
	FromPerson bool
	Upload
}

// A Receipt is a submission that was just accepted.
type Receipt struct {
	report.Summary
	Warnings []string `json:"warnings,omitempty" doc:"of names that a reader could take for the participant's; not for a participant's token"`
}

// Address is that of its report.
func (r Receipt) Address() string { return "/submissions/" + r.ID }

// receipt warns only a caller who has typed the name. A participant did not, and may not learn of the others' names.
func (c *Caller) receipt(ctx context.Context, id string, audience report.Audience) (r Receipt, err error) {
	r.Summary, err = c.summary(ctx, id, audience)
	if err == nil && c.Token.Role != contest.RoleParticipant {
		r.Warnings, err = people.Lookalikes(ctx, c.Store, r.Participant)
	}
	return r, err
}

// Submit takes a submission in.
var Submit = declare(Spec{
	Route:   "POST /submissions",
	Access:  AnyToken,
	Status:  http.StatusAccepted,
	Summary: "Upload a submission",
	Details: "An archive that is not a valid submission is accepted, and fails at once as invalid_submission. It uses no quota. " +
		"Sending the same id and archive again changes nothing.",
	Forms: []Form{{"/submissions", "/submissions"}},
}, func(ctx context.Context, c *Caller, r SubmitRequest) (none Receipt, err error) {
	participant, err := c.participant(ctx, r.Participant)
	switch {
	case err != nil:
		return none, err
	case participant == "":
		return none, contest.Refuse("name the participant whose submission this is")
	case r.ID != "" && c.Token.Role == contest.RoleParticipant:
		// The refusal of an id that is taken would tell of someone else's submission.
		return none, contest.RefuseAs(ErrForbidden, "a participant's token cannot choose the id; leave it out")
	}
	sub := contest.Submission{ID: r.ID, Participant: participant, Round: r.Round, Trial: r.Trial, FileName: r.FileName, SubmittedAt: c.Arrived, Sender: c.sender()}
	if r.FromPerson {
		sub.ID, err = c.Intake.TakeFromPerson(ctx, sub, r.Form, r.Archive)
	} else {
		sub.ID = cmp.Or(sub.ID, contest.NewID())
		err = c.Intake.Take(ctx, sub, r.Archive)
	}
	if err != nil {
		return none, err
	}
	return c.receipt(ctx, sub.ID, report.Participant)
}).then(func(_ SubmitRequest, r Receipt) Outcome { return Accepted(r) })

// Accepted is the outcome of sending or promoting a submission.
func Accepted(r Receipt) Outcome {
	return Outcome{Text: noun(r.Summary) + " is accepted.", Warnings: r.Warnings, Page: r.Address()}
}

func noun(s report.Summary) string {
	if s.Trial {
		return "Trial " + s.ID
	}
	return "Submission " + s.ID
}

// Promote submits a trial for real.
var Promote = declare(Spec{
	Route:   "POST /submissions/{id}/promote",
	Access:  AnyToken,
	Status:  http.StatusAccepted,
	Summary: "Submit a trial's archive for real",
	Details: "Doing it again answers with the same submission.",
	Forms:   []Form{{submissionPage + "/promote", submissionPage}},
}, func(ctx context.Context, c *Caller, r SubmissionID) (Receipt, error) {
	trial, err := c.OwnGrading(ctx, r.ID)
	if err != nil {
		return Receipt{}, err
	}
	id, err := c.Intake.Promote(ctx, trial, c.sender())
	if err != nil {
		return Receipt{}, err
	}
	promoted, err := c.summary(ctx, id, report.Participant)
	if promoted.Withdrawal != nil {
		err = contest.RefuseAs(contest.ErrConflict, "this trial was submitted as %s, which was withdrawn; send the entry again", id)
	}
	return Receipt{Summary: promoted}, err
}).then(func(_ SubmissionID, r Receipt) Outcome { return Accepted(r) })

// A QuotaRequest asks for a participant's quota in a round.
type QuotaRequest struct {
	RoundName
	Participant string `query:"participant" doc:"the participant's NAME, unless a participant's token gives it"`
}

// GetQuota gives the quota of the participant's own token.
var GetQuota = declare(Spec{
	Route:   "GET /rounds/{name}/quota",
	Access:  AnyToken,
	Summary: "Show how many submissions and trials are left today",
}, func(ctx context.Context, c *Caller, r QuotaRequest) (none report.Quota, err error) {
	const day = 24 * time.Hour
	round, err := c.findRound(ctx, r.Round)
	if err != nil {
		return none, err
	}
	participant, err := c.participant(ctx, r.Participant)
	if err != nil {
		return none, err
	}
	if participant == "" {
		return none, contest.Refuse("name the participant whose quota to show")
	}
	now := time.Now().UTC()
	sent, err := c.Store.SentOn(ctx, participant, now)
	if err != nil {
		return none, err
	}
	grant, err := c.Store.GrantOf(ctx, round.Name, participant)
	allowance := func(trial bool) report.Allowance {
		return report.NewAllowance(admission.Used(sent, round, trial), c.Intake.Quotas.Limit(round.Settings, trial, contest.FromParticipant))
	}
	return report.Quota{
		Participant: participant, Round: round.Name, RenewsAt: now.Truncate(day).Add(day),
		Submissions: allowance(false).Plus(grant.Submissions), Granted: grant.Submissions, Trials: allowance(true),
	}, err
})
