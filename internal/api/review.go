package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/review"
	"graderd/internal/rounds"
	"graderd/internal/standing"
)

const (
	evidencePage  = "/admin/review/{id}"
	adminViewPage = "/submissions/{id}?view=admin"
)

// A ReviewRequest picks one list for review.
type ReviewRequest struct {
	Kind    review.Kind `query:"kind" enum:"suspects,copies,similar,noise" doc:"the LIST: suspects (the default), copies, similar or noise"`
	Decided bool        `query:"decided" doc:"list those that are cleared or disqualified"`
	Page
}

// A ReviewList is a page of one.
type ReviewList struct {
	review.List
	Paging
}

// ListReview lists what waits for a review.
var ListReview = declare(Spec{
	Route:   "GET /review",
	Summary: "List what waits for a review, leaders first",
}, func(ctx context.Context, c *Caller, r ReviewRequest) (ReviewList, error) {
	list, err := review.ReadList(ctx, c.Store, cmp.Or(r.Kind, review.Suspects), r.Decided, r.rows())
	return ReviewList{list, r.paging(list.More)}, err
})

// GetEvidence gathers what a review needs.
var GetEvidence = declare(Spec{
	Route:   "GET /submissions/{id}/evidence",
	Summary: "Show the flags of all a submission's gradings, any copies, matches and reruns, and its source",
}, func(ctx context.Context, c *Caller, r GradingID) (review.Evidence, error) {
	return review.Gather(ctx, c.Store, r.lookup(), c.Intake.TempDir)
})

// A PairRequest names two submissions.
type PairRequest struct {
	SubmissionID
	Other string `path:"other" json:"-" doc:"the other submission's id"`
}

// GetSideBySide aligns two submissions' source.
var GetSideBySide = declare(Spec{
	Route:   "GET /submissions/{id}/similar/{other}",
	Summary: "Show the parts of two submissions' source that match, without common code",
}, func(ctx context.Context, c *Caller, r PairRequest) (review.SideBySide, error) {
	return review.Align(ctx, c.Store, r.ID, r.Other)
})

// A RerunRequest picks the grading that counts in a round.
type RerunRequest struct {
	SubmissionID
	Round string `json:"round,omitzero" doc:"run it on the MLPs of this ROUND, such as a final (default: the one that it was sent to)"`
	Reason
}

// StartRerun starts a rerun.
var StartRerun = declare(Spec{
	Route:   "POST /submissions/{id}/rerun",
	Status:  http.StatusCreated,
	Summary: "Run a submission again, to see whether its predictions are the same",
	Details: "It changes no score or rank, and only admins see it. While one is unfinished, asking again starts no other.",
	Forms:   []Form{{evidencePage + "/rerun", evidencePage}},
}, func(ctx context.Context, c *Caller, r RerunRequest) (review.Rerun, error) {
	return review.StartRerun(ctx, c.Store, c.act(r.Why), r.ID, r.Round)
}).then(func(_ RerunRequest, r review.Rerun) Outcome {
	return said("Submission %s runs again in round %s. Load this page again to see what comes of it.", r.Submission, r.Round)
})

// RerunID is a request about a rerun.
type RerunID struct {
	ID int64 `path:"id" json:"-" doc:"the rerun's number"`
}

// GetRerun says what has come of one.
var GetRerun = declare(Spec{
	Route:   "GET /reruns/{id}",
	Summary: "Say whether a rerun's predictions are the same as the first run's",
}, func(ctx context.Context, c *Caller, r RerunID) (review.Rerun, error) {
	return review.ReadRerun(ctx, c.Store, r.ID)
})

// ShownDisqualification is part of a form that decides on a submission. It dates the one that its page had, or is the zero time for none.
type ShownDisqualification struct {
	Shown *time.Time `form:"shown_disqualification" json:"-"`
}

func (s ShownDisqualification) check(ctx context.Context, c *Caller, id string) error {
	if s.Shown == nil {
		return nil
	}
	g, err := c.Store.OwnGrading(ctx, id)
	if err != nil {
		return err
	}
	if present := cmp.Or(g.Submission.Disqualification, &contest.Disqualification{}); !present.At.Equal(*s.Shown) {
		return rounds.ChangedSince("this submission's disqualification")
	}
	return nil
}

// A DisqualifyRequest has a reason that the participant is told.
type DisqualifyRequest struct {
	SubmissionID
	ShownDisqualification
	ToldReason
}

var _ = declare(Spec{
	Route:   "POST /submissions/{id}/disqualify",
	Summary: "Take a submission off every leaderboard, and tell the participant why",
	Details: "It also leaves every re-score that does not name it.",
	Command: "disqualify ID",
	Example: `graderd disqualify 1234 --why "it hides its residual time"`,
	Forms:   []Form{{"/admin/submissions/{id}/disqualify", adminViewPage}, {evidencePage + "/disqualify", evidencePage}},
}, func(ctx context.Context, c *Caller, r DisqualifyRequest) (report.Summary, error) {
	if err := r.check(ctx, c, r.ID); err != nil {
		return report.Summary{}, err
	}
	if err := standing.Disqualify(ctx, c.Store, c.act(r.Why), r.ID); err != nil {
		return report.Summary{}, err
	}
	return c.summary(ctx, r.ID, report.Admin)
}).then(func(r DisqualifyRequest, _ report.Summary) Outcome {
	return said("Submission %s is disqualified.", r.ID)
})

// A ReinstateRequest lifts a disqualification.
type ReinstateRequest struct {
	SubmissionID
	ShownDisqualification
	Restore bool `json:"restore,omitzero" doc:"also give it back the scores that it had"`
	Reason
}

var _ = declare(Spec{
	Route:   "POST /submissions/{id}/reinstate",
	Summary: "Lift a disqualification",
	Details: "Without `restore`, it has no score until a re-score names it.",
	Command: "reinstate ID",
	Example: `graderd reinstate 1234 --restore --why "the appeal was upheld"`,
	Forms:   []Form{{"/admin/submissions/{id}/reinstate", adminViewPage}, {evidencePage + "/reinstate", evidencePage}},
}, func(ctx context.Context, c *Caller, r ReinstateRequest) (report.Summary, error) {
	if err := r.check(ctx, c, r.ID); err != nil {
		return report.Summary{}, err
	}
	lift := standing.Reinstate
	if r.Restore {
		lift = standing.Restore
	}
	if err := lift(ctx, c.Store, c.act(r.Why), r.ID); err != nil {
		return report.Summary{}, err
	}
	return c.summary(ctx, r.ID, report.Admin)
}).then(func(r ReinstateRequest, _ report.Summary) Outcome {
	if r.Restore {
		return said("Submission %s is no longer disqualified, and has its scores back.", r.ID)
	}
	return said("Submission %s is no longer disqualified. To give it a score, run `graderd rescore start` with --ids %[1]s.", r.ID)
})

// A ClearRequest says which findings are no fault of a submission's.
type ClearRequest struct {
	SubmissionID
	ShownDisqualification
	Kind     review.Kind `json:"kind,omitzero" enum:"suspects,copies,similar,noise" doc:"the LIST: suspects, copies, similar or noise (default: the first of those in which it waits)"`
	Findings []string    `json:"findings,omitzero" doc:"clear only the findings with these IDS, as its evidence gives them"`
	Reason
}

type cleared struct {
	report.Summary
	Waiting []review.Kind `json:"still_waiting,omitempty" doc:"the lists that it is still on"`
}

var _ = declare(Spec{
	Route:   "POST /submissions/{id}/clear",
	Summary: "Take a submission off one list, until there is a new finding",
	Command: "review clear ID",
	Example: `graderd review clear 1234 --why "it only reads large arrays"`,
	Forms:   []Form{{evidencePage + "/clear", evidencePage}},
}, func(ctx context.Context, c *Caller, r ClearRequest) (cleared, error) {
	if err := r.check(ctx, c, r.ID); err != nil {
		return cleared{}, err
	}
	waiting, err := review.Clear(ctx, c.Store, c.act(r.Why), r.ID, review.Clearing{Kind: r.Kind, Shown: r.Findings})
	if err != nil {
		return cleared{}, err
	}
	summary, err := c.summary(ctx, r.ID, report.Admin)
	return cleared{summary, waiting}, err
}).then(func(r ClearRequest, c cleared) Outcome {
	if len(c.Waiting) > 0 {
		return said("Submission %s is cleared from one list, and still waits among the %s. See `graderd review show %[1]s`.", r.ID, review.ListKinds(c.Waiting))
	}
	return said("Submission %s is cleared.", r.ID)
})

// A ReopenRequest undoes a clearance.
type ReopenRequest struct {
	SubmissionID
	Reason
}

var _ = declare(Spec{
	Route:   "POST /submissions/{id}/reopen",
	Summary: "Undo a clearance",
	Command: "review reopen ID",
	Example: `graderd review reopen 1234 --why "there is new evidence"`,
	Forms:   []Form{{evidencePage + "/reopen", evidencePage}},
}, func(ctx context.Context, c *Caller, r ReopenRequest) (report.Summary, error) {
	if err := review.Reopen(ctx, c.Store, c.act(r.Why), r.ID); err != nil {
		return report.Summary{}, err
	}
	return c.summary(ctx, r.ID, report.Admin)
}).then(func(r ReopenRequest, _ report.Summary) Outcome {
	return said("Submission %s waits for a review again.", r.ID)
})
