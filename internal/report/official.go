package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"graderd/internal/contest"
)

// Official sets the scores of a round's imported submissions beside those of the grader that they came from. It is for admins.
type Official struct {
	Round string        `json:"round"`
	Rows  []OfficialRow `json:"submissions"` // the largest differences first
}

// An OfficialRow is one submission's two scores.
type OfficialRow struct {
	ID          string         `json:"id"`
	Participant string         `json:"participant"`
	Status      contest.State  `json:"status"`
	Failure     contest.Reason `json:"failure_reason,omitempty"`
	Exclusion   string         `json:"exclusion,omitempty" enum:"disqualified,failed_officially,withdrawn,late"`
	Official    *float64       `json:"official_score"`
	Score       *float64       `json:"score"` // as on the leaderboard
	FullScore   *float64       `json:"score_all_mlps"`
	Difference  *float64       `json:"difference" doc:"the score less the official one"`
	Ratio       *float64       `json:"ratio"` // the score over the official one
	FailedMLPs  int            `json:"n_failed_mlps"`
}

// NewOfficial takes the current gradings of imported submissions.
func NewOfficial(round string, gradings []contest.Grading) Official {
	o := Official{round, []OfficialRow{}}
	for _, g := range gradings {
		seen, all := Summarize(g, Participant), Summarize(g, Admin)
		row := OfficialRow{
			ID: seen.ID, Participant: seen.Participant, Status: g.State, Failure: all.Failure, Exclusion: all.Exclusion(),
			Official: g.Submission.OfficialScore, Score: seen.Score, FullScore: all.Score,
		}
		if row.Score != nil {
			row.FailedMLPs = seen.Total - seen.Reasons[contest.OK]
		}
		if row.Score != nil && row.Official != nil {
			row.Difference = new(*row.Score - *row.Official)
			if ratio := *row.Score / *row.Official; ratio < math.Inf(1) {
				row.Ratio = &ratio
			}
		}
		o.Rows = append(o.Rows, row)
	}
	slices.SortStableFunc(o.Rows, func(a, b OfficialRow) int { return cmp.Compare(b.distance(), a.distance()) })
	return o
}

// distance goes by ratio, since scores span many powers of ten. Failing here with an official score is as far as can be.
func (r OfficialRow) distance() float64 {
	switch {
	case r.Official != nil && r.Status == contest.Failed:
		return math.Inf(1)
	case r.Difference == nil:
		return -1
	case *r.Difference == 0:
		return 0
	}
	return math.Abs(math.Log(*r.Score / *r.Official))
}

// Outcome is the score, or why there is none.
func (r OfficialRow) Outcome() string {
	if r.Score != nil {
		return Score(r.Score)
	}
	return cmp.Or(string(r.Failure), r.Exclusion, string(r.Status))
}

// Change is the difference as a share of the official score.
func (r OfficialRow) Change() string {
	if r.Ratio == nil {
		return Score(nil)
	}
	return fmt.Sprintf("%+.2f%%", 100*(*r.Ratio-1))
}

// WriteText writes the comparison for a terminal.
func (o Official) WriteText(w io.Writer) error {
	rows := [][]any{{"SUBMISSION", "PARTICIPANT", "OFFICIAL", "GRADERD", "DIFFERENCE", "FAILED MLPS"}}
	for _, r := range o.Rows {
		rows = append(rows, []any{r.ID, r.Participant, Score(r.Official), r.Outcome(), r.Change(), r.FailedMLPs})
	}
	return Table(w, rows...)
}

// WriteCSV writes the comparison for a spreadsheet.
func (o Official) WriteCSV(w io.Writer) error {
	rows := [][]any{{"id", "participant", "status", "failure_reason", "official_score", "score", "difference", "ratio", "score_all_mlps", "n_failed_mlps"}}
	for _, r := range o.Rows {
		rows = append(rows, []any{r.ID, r.Participant, r.Status, r.Failure, r.Official, r.Score, r.Difference, r.Ratio, r.FullScore, r.FailedMLPs})
	}
	return CSV(w, rows...)
}
