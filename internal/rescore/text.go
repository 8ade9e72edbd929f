package rescore

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"graderd/internal/report"
)

// Progress says in a sentence how far the re-score has come.
func (p Preview) Progress() string {
	text := fmt.Sprintf("%d of %d gradings have ended", p.Ended, p.Total)
	switch {
	case p.Parked > 0:
		text += fmt.Sprintf("; %d parked, to retry or cancel", p.Parked)
	case p.Ready():
		text += "; it is ready to apply"
	}
	return text + "."
}

// Outcome is the score, or why there is none.
func (s Side) Outcome() string {
	if s.Score != nil {
		return report.Figure(s.Score)
	}
	return cmp.Or(string(s.Failure), string(s.State))
}

// Place is the rank, or a dash.
func (s Side) Place() string {
	if s.Rank == 0 {
		return "-"
	}
	return strconv.Itoa(s.Rank)
}

// Verdicts counts the MLPs whose verdict changed.
func (s Submission) Verdicts() (n int) {
	for _, change := range s.Changes {
		if change.OldReason != change.NewReason {
			n++
		}
	}
	return n
}

// Bills counts the MLPs whose FLOPs changed.
func (s Submission) Bills() (n int) {
	for _, change := range s.Changes {
		if change.OldFLOPs != change.NewFLOPs {
			n++
		}
	}
	return n
}

// WriteText writes the preview for a terminal.
func (p Preview) WriteText(w io.Writer) error {
	rules := [][]any{{"RULE", "OLD", "NEW"}}
	for _, d := range p.Differences {
		rules = append(rules, []any{d.Key, d.Old, d.New})
	}
	scores := [][]any{{"SUBMISSION", "PARTICIPANT", "OLD SCORE", "NEW SCORE", "OLD RANK", "NEW RANK", "NEW VERDICTS", "NEW BILLS"}}
	mlps := [][]any{{"SUBMISSION", "MLP", "NAME", "OLD REASON", "NEW REASON", "OLD FLOPS", "NEW FLOPS"}}
	for _, s := range p.Submissions {
		scores = append(scores, []any{s.ID, s.Participant, s.Old.Outcome(), s.New.Outcome(), s.Old.Place(), s.New.Place(), s.Verdicts(), s.Bills()})
		for _, c := range s.Changes {
			mlps = append(mlps, []any{s.ID, c.Position, c.Name, c.OldReason, c.NewReason, c.OldFLOPs, c.NewFLOPs})
		}
	}

	var out strings.Builder
	fmt.Fprintf(&out, "Re-score %d from %s to %s is %s. %s\n", p.ID, p.From, p.To, p.State, p.Progress())
	table := func(rows [][]any, ifEmpty string) {
		if len(rows) == 1 {
			rows = [][]any{{ifEmpty}}
		}
		out.WriteString("\n")
		_ = report.Table(&out, rows...) // a Builder takes every write
	}
	table(rules, "The rulebooks are the same.")
	table(scores, "It has no submissions.")
	if p.Caveat != "" {
		fmt.Fprintf(&out, "\n%s\n", p.Caveat)
	}
	table(mlps, "No MLP's verdict or bill has changed.")
	_, err := io.WriteString(w, out.String())
	return err
}

// WriteCSV writes a row for each submission. Its last cell lists the changed MLPs.
func (p Preview) WriteCSV(w io.Writer) error {
	rows := [][]any{{
		"submission", "participant", "old_status", "new_status", "old_score", "new_score", "old_rank", "new_rank",
		"old_score_all_mlps", "new_score_all_mlps", "changed_verdicts", "changed_bills", "changed_mlps",
	}}
	rank := func(s Side) any {
		if s.Rank == 0 {
			return nil
		}
		return s.Rank
	}
	for _, s := range p.Submissions {
		var changes []string
		for _, c := range s.Changes {
			changes = append(changes, fmt.Sprintf("MLP %d: %s to %s, %d to %d FLOPs", c.Position, c.OldReason, c.NewReason, c.OldFLOPs, c.NewFLOPs))
		}
		rows = append(rows, []any{
			s.ID, s.Participant, s.Old.State, s.New.State, s.Old.Score, s.New.Score, rank(s.Old), rank(s.New),
			s.Old.FullScore, s.New.FullScore, s.Verdicts(), s.Bills(), strings.Join(changes, "; "),
		})
	}
	return report.CSV(w, rows...)
}
