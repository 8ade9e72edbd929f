package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"graderd/internal/contest"
	"graderd/internal/rescore"
	"graderd/internal/standing"
)

// ListRescores lists re-scores.
var ListRescores = declare(Spec{
	Route:   "GET /rescores",
	Summary: "List re-scores, latest first",
}, func(ctx context.Context, c *Caller, page Page) (List[contest.Rescore], error) {
	found, err := c.Store.Rescores(ctx, page.lookAhead())
	return listOf(page, found), err
})

// A StartRequest describes a re-score.
type StartRequest struct {
	From      string    `json:"from" doc:"take the submissions of this ROUND"`
	To        string    `json:"to" doc:"grade them in this ROUND, which may be the same"`
	Selection Selection `json:"selection,omitzero" doc:"every condition that is set must hold"`
	Reuse     bool      `json:"reuse,omitzero" doc:"judge stored runs again wherever the new round cannot have altered them"`
	Form      string    `form:"form" json:"-"` // tells a form that is sent twice from two forms
	Reason
}

// A Selection is a contest.Selection in which an empty condition differs from one that is left out.
type Selection struct {
	IDs         []string   `json:"ids,omitzero" doc:"only the submissions with these IDS, with commas between"`
	Participant *string    `json:"participant,omitzero" doc:"only the submissions of this NAME"`
	Since       *time.Time `json:"since,omitzero" doc:"only those submitted at or after this TIME, such as 2026-03-01T12:00:00+01:00"`
	Until       *time.Time `json:"until,omitzero" doc:"only those submitted before this TIME"`
	Best        bool       `json:"best,omitzero" doc:"only each participant's best"`
	Nominated   bool       `json:"nominated,omitzero" doc:"only the nominated ones, as for a final"`
}

// StartRescore starts a re-score.
var StartRescore = declare(Spec{
	Route:   "POST /rescores",
	Status:  http.StatusCreated,
	Summary: "Start a re-score. Only admins see it until it is applied",
	Forms:   []Form{{"/admin/rescores", "/admin/rescores"}},
}, func(ctx context.Context, c *Caller, r StartRequest) (contest.Rescore, error) {
	given := r.Selection
	selection := contest.Selection{IDs: given.IDs, Since: given.Since, Until: given.Until, Best: given.Best, Nominated: given.Nominated}
	if given.Participant != nil {
		selection.Participant = strings.TrimSpace(*given.Participant)
		if selection.Participant == "" {
			return contest.Rescore{}, rescore.EmptyCondition("participant")
		}
	}
	order := rescore.Order{From: r.From, To: r.To, Selection: selection, Reuse: r.Reuse, Form: r.Form}
	return rescore.Start(ctx, c.Store, c.Inbox, c.act(r.Why), order)
}).then(func(_ StartRequest, r contest.Rescore) Outcome { return started(r) })

func started(r contest.Rescore) Outcome {
	return Outcome{Text: fmt.Sprintf("Re-score %d has started.", r.ID), Page: fmt.Sprint("/admin/rescores/", r.ID)}
}

// RescoreID is part of a request about a re-score.
type RescoreID struct {
	ID int64 `path:"id" json:"-" doc:"the re-score's number"`
}

// GetProgress counts a re-score's gradings.
var GetProgress = declare(Spec{
	Route:   "GET /rescores/{id}/progress",
	Summary: "Count a re-score's gradings, without its preview",
}, func(ctx context.Context, c *Caller, r RescoreID) (contest.Rescore, error) {
	return c.Store.Rescore(ctx, r.ID)
})

// A PreviewRequest without a Page asks for the whole preview.
type PreviewRequest struct {
	RescoreID
	Page
}

// A Preview is all of a re-score's, or a page of it.
type Preview struct {
	rescore.Preview
	Paging
}

// GetPreview previews a re-score.
var GetPreview = declare(Spec{
	Route:   "GET /rescores/{id}",
	Summary: "Preview a re-score: what changes in the rules and on the leaderboard, and why",
	Details: "It is whole, unless an offset or a limit asks for a page of its two lists, movers first.",
}, func(ctx context.Context, c *Caller, r PreviewRequest) (Preview, error) {
	whole, err := rescore.Show(ctx, c.Store, r.ID)
	if err != nil || r.Page == (Page{}) {
		return Preview{Preview: whole}, err
	}
	part, more := whole.Page(r.rows())
	return Preview{part, r.paging(more)}, nil
})

// A RescoreRequest is an admin's act on a re-score.
type RescoreRequest struct {
	RescoreID
	Reason
}

// An ApplyRequest may name the preview that the admin saw.
type ApplyRequest struct {
	RescoreRequest
	Digest string `json:"digest,omitzero" doc:"refuse unless the preview still has this DIGEST"`
}

const previewPage = "/admin/rescores/{id}"

var _ = declare(Spec{
	Route:   "POST /rescores/{id}/apply",
	Summary: "Make a finished re-score's gradings current in its target round",
	Command: "rescore apply ID",
	Example: `graderd rescore apply 1 --why "agreed by the organisers"`,
	Forms:   []Form{{previewPage + "/apply", previewPage}},
}, func(ctx context.Context, c *Caller, r ApplyRequest) (contest.Rescore, error) {
	if err := standing.Apply(ctx, c.Store, c.act(r.Why), r.ID, r.Digest); err != nil {
		return contest.Rescore{}, err
	}
	return c.Store.Rescore(ctx, r.ID)
}).then(newState)

var _ = declare(Spec{
	Route:   "POST /rescores/{id}/cancel",
	Summary: "Stop a re-score that has not been applied",
	Command: "rescore cancel ID",
	Example: `graderd rescore cancel 1 --why "it has the wrong rules"`,
	Forms:   []Form{{previewPage + "/cancel", previewPage}},
}, func(ctx context.Context, c *Caller, r RescoreRequest) (contest.Rescore, error) {
	if err := standing.CancelRescore(ctx, c.Store, c.act(r.Why), r.ID); err != nil {
		return contest.Rescore{}, err
	}
	return c.Store.Rescore(ctx, r.ID)
}).then(newState)

var _ = declare(Spec{
	Route:   "POST /rescores/{id}/revert",
	Summary: "Make current again what applying a re-score replaced",
	Command: "rescore revert ID",
	Example: `graderd rescore revert 1 --why "agreed by the organisers"`,
	Forms:   []Form{{previewPage + "/revert", previewPage}},
}, func(ctx context.Context, c *Caller, r RescoreRequest) (contest.Rescore, error) {
	if err := standing.Revert(ctx, c.Store, c.act(r.Why), r.ID); err != nil {
		return contest.Rescore{}, err
	}
	return c.Store.Rescore(ctx, r.ID)
}).then(newState)

func newState[Request any](_ Request, r contest.Rescore) Outcome {
	return said("Re-score %d is %s.", r.ID, r.State)
}
