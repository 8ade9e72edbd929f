package api

import (
	"context"
	"net/http"
	"time"

	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/report"
)

// An ImportRequest is one row of an import, with its archive.
type ImportRequest struct {
	RoundName
	ID            string `query:"id" required:"true"`
	Participant   string `query:"participant" required:"true"`
	SubmittedAt   string `query:"submitted_at" required:"true" doc:"a time without a zone is taken for UTC"`
	OfficialScore string `query:"official_score" doc:"a number"`
	Why           string `query:"why" required:"true" maxLength:"500" doc:"the reason, for the audit log"`
	Upload
}

// Import takes in a submission that was graded elsewhere.
var Import = declare(Spec{
	Route:   "POST /rounds/{name}/imports",
	Status:  http.StatusAccepted,
	Summary: "Import one submission that was graded elsewhere",
	Details: "The parameters are the cells of one row of `graderd import`. Sending the same again changes only its official score.",
}, func(ctx context.Context, c *Caller, r ImportRequest) (none report.Summary, err error) {
	cells := map[string]string{"id": r.ID, "participant": r.Participant, "submitted_at": r.SubmittedAt, "official_score": r.OfficialScore}
	sub, err := intake.ReadPastSubmission(func(column string) string { return cells[column] }, r.Round, time.Now())
	if err != nil {
		return none, contest.Refuse("%w", err)
	}
	if err := c.Intake.Take(ctx, sub, r.Archive); err != nil {
		return none, err
	}
	if err := intake.NoteImport(ctx, c.Store, c.act(r.Why), sub.Round, []contest.Submission{sub}); err != nil {
		return none, err
	}
	return c.summary(ctx, sub.ID, report.Admin)
})

// An OfficialRequest asks for a round's imported submissions.
type OfficialRequest struct {
	RoundName
	Page
}

// OfficialScores are a page of them.
type OfficialScores struct {
	Round string `json:"round"`
	List[report.OfficialRow]
}

// ListOfficial compares imported submissions' scores.
var ListOfficial = declare(Spec{
	Route:   "GET /rounds/{name}/official",
	Summary: "Set imported submissions' scores beside the official ones, largest differences first",
}, func(ctx context.Context, c *Caller, r OfficialRequest) (OfficialScores, error) {
	gradings, err := c.Store.Imports(ctx, r.Round)
	return OfficialScores{r.Round, pageOf(r.Page, report.NewOfficial(r.Round, gradings).Rows)}, err
})
