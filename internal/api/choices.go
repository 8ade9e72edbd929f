package api

import (
	"context"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/standing"
	"graderd/store"
)

// A ChoiceRequest is an act of a participant's on their submission, or of someone who acts for them. It needs no reason.
type ChoiceRequest struct {
	SubmissionID
	Why string `query:"why" maxLength:"500" doc:"the REASON, for the audit log"`
}

// choose makes a choice about a submission that the caller may see. It answers with the submission as it is afterwards.
func (c *Caller) choose(ctx context.Context, r ChoiceRequest, choice func(store.Act) error) (report.Summary, error) {
	g, err := c.OwnGrading(ctx, r.ID)
	if err != nil {
		return report.Summary{}, err
	}
	promoted, err := c.promotedTo(ctx, g.Submission)
	if err != nil {
		return report.Summary{}, err
	}
	if promoted != "" && g.State.Ended() {
		return report.Summary{}, contest.RefuseAs(contest.ErrConflict, "%q is a trial, which was submitted for real as %s; use that id", r.ID, promoted)
	}
	if err := choice(c.act(r.Why)); err != nil {
		return report.Summary{}, err
	}
	return c.summary(ctx, r.ID, report.Participant)
}

// Nominate chooses a submission to count.
var Nominate = declare(Spec{
	Route:   "POST /submissions/{id}/nominate",
	Access:  AnyToken,
	Summary: "Choose a submission to count when its round is unsealed, and in a final",
	Details: "After nominations have closed, only an admin can, and must give `why`.",
	Forms:   []Form{{submissionPage + "/nominate", submissionPage}},
}, func(ctx context.Context, c *Caller, r ChoiceRequest) (report.Summary, error) {
	return c.choose(ctx, r, func(act store.Act) error {
		return standing.Nominate(ctx, c.Store, act, standing.Nomination{Submission: r.ID, ByAdmin: c.isAdmin()})
	})
}).then(func(r ChoiceRequest, _ report.Summary) Outcome { return said("Submission %s is nominated.", r.ID) })

// Unnominate takes that back.
var Unnominate = declare(Spec{
	Route:   "POST /submissions/{id}/unnominate",
	Access:  AnyToken,
	Summary: "Take a nomination back",
	Forms:   []Form{{submissionPage + "/unnominate", submissionPage}},
}, func(ctx context.Context, c *Caller, r ChoiceRequest) (report.Summary, error) {
	return c.choose(ctx, r, func(act store.Act) error {
		return standing.Nominate(ctx, c.Store, act, standing.Nomination{Submission: r.ID, Remove: true, ByAdmin: c.isAdmin()})
	})
}).then(func(r ChoiceRequest, _ report.Summary) Outcome { return said("Submission %s is not nominated.", r.ID) })

var _ = declare(Spec{
	Route:   "POST /submissions/{id}/withdraw",
	Access:  AnyToken,
	Summary: "Take a submission off every leaderboard. This cannot be undone",
	Details: "It is refused once the round has closed.",
	Command: "withdraw ID",
	Example: "graderd withdraw 1234",
	Forms:   []Form{{submissionPage + "/withdraw", submissionPage}},
}, func(ctx context.Context, c *Caller, r ChoiceRequest) (report.Summary, error) {
	return c.choose(ctx, r, func(act store.Act) error { return standing.Withdraw(ctx, c.Store, act, r.ID) })
}).then(func(_ ChoiceRequest, s report.Summary) Outcome {
	text := noun(s) + " is withdrawn."
	if !s.Trial {
		text += " Its score, its place on any leaderboard and any nomination went with it."
	}
	if s.Withdrawal != nil && s.Withdrawal.UsedQuota {
		return said("%s It had started, so its quota does not come back.", text)
	}
	return said("%s Any quota that it took has come back, as it does for up to %d a day.", text, contest.MaxFree)
})

// A NomineesRequest asks for a round's nominees.
type NomineesRequest struct {
	RoundName
	Participant string `query:"participant" doc:"only those of this NAME"`
	Page
}

// ListNominees lists the submissions that count.
var ListNominees = declare(Spec{
	Route:   "GET /rounds/{name}/nominations",
	Access:  AnyToken,
	Summary: "List the submissions that count as things stand: yours, or for an admin everyone's",
}, func(ctx context.Context, c *Caller, r NomineesRequest) (none List[standing.Nominee], err error) {
	round, err := c.findRound(ctx, r.Round)
	if err != nil {
		return none, err
	}
	participant, err := c.participant(ctx, r.Participant)
	if err != nil {
		return none, err
	}
	all, err := standing.ListNominees(ctx, c.Store.Queries, round, participant)
	return pageOf(r.Page, all), err
})
