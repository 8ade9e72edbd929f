package api

import (
	"context"
	"maps"
	"net/http"
	"time"

	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/report"
)

// An ImportRequest is one row of an import, with its archive.
type ImportRequest struct {
	RoundName
	ID             string `query:"id" required:"true"`
	Participant    string `query:"participant" required:"true"`
	SubmittedAt    string `query:"submitted_at" required:"true" doc:"a time without a zone is taken for UTC"`
	OfficialScore  string `query:"official_score" doc:"a number"`
	OfficialStatus string `query:"official_status" doc:"graded or failed; a failed submission is not ranked"`
	Late           string `query:"late" doc:"yes or no; a late submission is not ranked"`
	Nominated      string `query:"nominated" doc:"yes or no"`
	Why            string `query:"why" required:"true" maxLength:"500" doc:"the reason, for the audit log"`
	Upload
}

// An ImportReceipt is an imported submission, with what its row changed.
type ImportReceipt struct {
	Receipt
	intake.Imported
}

// Import takes in a submission that was graded elsewhere.
var Import = declare(Spec{
	Route:   "POST /rounds/{name}/imports",
	Status:  http.StatusAccepted,
	Summary: "Import one submission that was graded elsewhere",
	Details: "The parameters are the cells of one row of `graderd import`. Sending an id again mends its submission; what you leave out stays as it is.",
}, func(ctx context.Context, c *Caller, r ImportRequest) (out ImportReceipt, err error) {
	cells := map[string]string{
		"id": r.ID, "participant": r.Participant, "submitted_at": r.SubmittedAt,
		"official_score": r.OfficialScore, "official_status": r.OfficialStatus, "late": r.Late, "nominated": r.Nominated,
	}
	maps.DeleteFunc(cells, func(_, cell string) bool { return cell == "" })
	sub, err := intake.ReadPastSubmission(cells, r.Round, time.Now())
	if err != nil {
		return out, contest.Refuse("%w", err)
	}
	if out.Imported, err = c.Intake.Import(ctx, c.act(r.Why), sub, c.Intake.Upload(ctx, sub, r.Archive)); err != nil {
		return out, err
	}
	if err := intake.NoteImport(ctx, c.Store, c.act(r.Why), sub.Round, 1); err != nil {
		return out, err
	}
	out.Receipt, err = c.receipt(ctx, sub.ID, report.Admin)
	return out, err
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
