package report

import (
	"io"
	"time"

	"graderd/internal/contest"
)

// TokensHeader is the first line of the CSV of NewTokens.
const TokensHeader = "name,token,token_id"

// NewTokens are written with their secrets.
type NewTokens []contest.NewToken

// WriteCSV writes them for a spreadsheet.
func (tokens NewTokens) WriteCSV(w io.Writer) error {
	rows := [][]any{{"name", "token", "token_id"}}
	for _, t := range tokens {
		rows = append(rows, []any{t.Name, t.Secret, t.ID})
	}
	return CSV(w, rows...)
}

// Summaries are a list of submissions.
type Summaries []Summary

// WriteCSV writes them for a spreadsheet. One that was on two pages, as another arrived in between, is written once.
func (all Summaries) WriteCSV(w io.Writer) error {
	rows := [][]any{{"id", "participant", "round", "submitted_at", "status", "note", "score", "final_layer_mse", "n_failed_mlps", "failure_reason", "file_name", "description"}}
	written := map[int64]bool{}
	for _, s := range all {
		if written[s.Grading] {
			continue
		}
		written[s.Grading] = true
		rows = append(rows, []any{
			s.ID, s.Participant, s.Round, s.SubmittedAt.UTC().Format(time.RFC3339), s.StatusWord(), s.Note(),
			s.Score, s.FinalMSE, s.FailedMLPs(), s.Failure, s.FileName, s.Description,
		})
	}
	return CSV(w, rows...)
}
