package api

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"graderd/internal/publish"
	"graderd/internal/report"
	"graderd/internal/rounds"
)

// ShownDeadline is part of a form that changes the deadline. It is the one that its page had, or the zero time for none.
type ShownDeadline struct {
	Shown *time.Time `form:"shown_deadline" json:"-"`
}

// A CloseRequest sets a round's deadline.
type CloseRequest struct {
	RoundName
	At     *time.Time `json:"at,omitzero" doc:"the deadline's TIME (default: now)"`
	Unrank bool       `json:"unrank,omitzero" doc:"leave unranked the accepted submissions that were sent after that time"`
	Now    bool       `form:"now" json:"-"` // a button that overrides At
	ShownDeadline
	Reason
}

var _ = declare(Spec{
	Route:   "POST /rounds/{name}/close",
	Summary: "Refuse further submissions to a round. Those that were sent in time are still graded",
	Details: "Without `at`, a closed round keeps its deadline. The answer's `warnings` give the deadline that was replaced.",
	Command: "round close NAME",
	Example: "graderd round close phase2 --at 2026-08-01T00:00:00Z",
	Forms:   onManagePage("close"),
}, func(ctx context.Context, c *Caller, r CloseRequest) (report.Round, error) {
	if r.Now {
		r.At = nil
	}
	notes, err := rounds.SetDeadline(ctx, c.Store, c.act(r.Why), r.Round, rounds.Deadline{At: r.At, Unrank: r.Unrank, Shown: r.Shown})
	if err != nil {
		return report.Round{}, err
	}
	return c.changedRound(ctx, r.Round, notes)
}).then(deadlineSet)

// An OpenRequest removes a round's deadline.
type OpenRequest struct {
	RoundName
	TruthRisk
	ShownDeadline
	Reason
}

// TruthRisk is part of what lets a round take submissions.
type TruthRisk struct {
	PublicTruth bool `json:"public_truth,omitzero" doc:"accept that anyone can download the dataset, so that an entry can look its truth up"`
}

var _ = declare(Spec{
	Route:   "POST /rounds/{name}/open",
	Summary: "Take submissions to a round again, with no deadline",
	Command: "round open NAME",
	Example: "graderd round open phase2",
	Forms:   onManagePage("open"),
}, func(ctx context.Context, c *Caller, r OpenRequest) (report.Round, error) {
	notes, err := rounds.SetDeadline(ctx, c.Store, c.act(r.Why), r.Round, rounds.Deadline{Open: true, PublicTruth: r.PublicTruth, Shown: r.Shown})
	if err != nil {
		return report.Round{}, err
	}
	return c.changedRound(ctx, r.Round, notes)
}).then(deadlineSet)

func deadlineSet[Request any](_ Request, round report.Round) Outcome {
	text := fmt.Sprintf("Round %s is open, with no deadline.", round.Name)
	if round.ClosesAt != nil {
		text = fmt.Sprintf("Round %s takes no submissions from %s on.", round.Name, round.ClosesAt.UTC().Format(time.DateTime+"Z"))
	}
	return Outcome{Text: text, Warnings: round.Warnings}
}

// An UnsealRequest unseals one round or several.
type UnsealRequest struct {
	RoundName
	With []string `json:"with,omitzero" cli:"arg" doc:"rounds that seal the same MLPs, to be unsealed together with it"`
	Reason
}

var _ = declare(Spec{
	Route:   "POST /rounds/{name}/unseal",
	Summary: "Show participants a closed round's sealed MLPs, and rank by all. This cannot be undone",
	Details: "It is refused while a problem in the round's check blocks `unseal`. The answer's `warnings` have the check's notes.",
	Command: "round unseal NAME [OTHER...]",
	Example: `graderd round unseal phase2 --why "all is graded"`,
	Forms:   onManagePage("unseal"),
}, func(ctx context.Context, c *Caller, r UnsealRequest) (report.Round, error) {
	if err := rounds.Unseal(ctx, c.Store, c.Inbox, c.act(r.Why), r.Round, r.With...); err != nil {
		return report.Round{}, err
	}
	checked, err := CheckRound.Call(ctx, c, r.RoundName)
	if err != nil {
		return report.Round{}, err
	}
	return c.changedRound(ctx, r.Round, checked.Notes)
}).then(func(r UnsealRequest, round report.Round) Outcome {
	var lines []string
	for _, name := range append([]string{r.Round}, r.With...) {
		lines = append(lines, fmt.Sprintf("Round %s is unsealed.", name))
	}
	return Outcome{Text: strings.Join(lines, "\n"), Warnings: round.Warnings}
})

// A PublishRequest asks for a round's results.
type PublishRequest struct {
	RoundName
	Reason
}

// Publish answers with the published folder.
var Publish = declare(Spec{
	Route:     "POST /rounds/{name}/publish",
	Summary:   "Write an unsealed round as a static folder that anyone can check",
	Details:   "It is refused while a problem in the round's check blocks `publish`.",
	MediaType: "application/zip",
	Forms:     onManagePage("publish"),
}, func(ctx context.Context, c *Caller, r PublishRequest) (Download, error) {
	publication, err := publish.Prepare(ctx, c.Store, r.Round, c.BuiltIn)
	if err != nil {
		return Download{}, err
	}
	write := func(w io.Writer) error {
		archive := zip.NewWriter(w)
		_, err := publication.Write(ctx, c.act(r.Why), func(name string, data []byte) error {
			file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
			if err != nil {
				return err
			}
			_, err = file.Write(data)
			return err
		})
		if err != nil {
			return err
		}
		return archive.Close()
	}
	return Download{r.Round + ".zip", write}, nil
})
