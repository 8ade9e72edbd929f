package api

import (
	"context"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/report"
	"graderd/internal/rounds"
)

// A SeparationRequest names some entries of a final.
type SeparationRequest struct {
	RoundName
	IDs string `query:"ids" doc:"the submissions' IDS, with commas between (default: those of the ten leaders that are not clearly apart)"`
}

// Separations are those of a final's neighbours.
type Separations struct {
	Items []rounds.Separation `json:"items" nullable:"false"`
}

// WriteText writes them for a terminal.
func (s Separations) WriteText(w io.Writer) error {
	rows := [][]any{}
	for _, pair := range s.Items {
		rows = append(rows, []any{pair})
	}
	if len(rows) == 0 {
		rows = append(rows, []any{"No two leaders are too close to tell apart."})
	}
	return report.Table(w, rows...)
}

// GetSeparations estimates what an extension would need.
var GetSeparations = declare(Spec{
	Route:   "GET /rounds/{name}/separation",
	Summary: "Estimate how many more MLPs would tell a final's leaders apart",
}, func(ctx context.Context, c *Caller, r SeparationRequest) (Separations, error) {
	all, err := rounds.Separations(ctx, c.Store, r.Round, strings.Fields(strings.ReplaceAll(r.IDs, ",", " ")))
	return Separations{all}, err
})

// A TieRequest decides that some entries share a rank.
type TieRequest struct {
	RoundName
	IDs  []string `json:"ids" doc:"the IDS of neighbours on the leaderboard, with commas between"`
	Undo bool     `json:"undo,omitzero" doc:"end the decision that has any of them"`
	Reason
}

var _ = declare(Spec{
	Route:   "POST /rounds/{name}/tie",
	Summary: "Make neighbours on a final's leaderboard share a rank",
	Command: "round tie FINAL",
	Example: `graderd round tie final --ids 1234,1240 --why "200 MLPs cannot tell them apart"`,
	Forms:   onManagePage("tie"),
}, func(ctx context.Context, c *Caller, r TieRequest) (report.Round, error) {
	if err := rounds.Tie(ctx, c.Store, c.act(r.Why), r.Round, r.IDs, r.Undo); err != nil {
		return report.Round{}, err
	}
	return c.changedRound(ctx, r.Round, nil)
}).then(func(r TieRequest, _ report.Round) Outcome {
	if r.Undo {
		return said("Their scores decide their ranks again.")
	}
	return said("Submissions %s share a rank.", english.WordSeries(r.IDs, "and"))
})
