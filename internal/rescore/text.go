package rescore

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/ranking"
	"graderd/internal/report"
)

// Progress says in a sentence how far the re-score has come.
func (p Preview) Progress() string {
	text := fmt.Sprintf("%d of %s %s ended", p.Ended, english.Plural(p.Total, "grading", ""), english.PluralWord(p.Ended, "has", "have"))
	switch {
	case p.Outdated:
		text = fmt.Sprintf("Round %s was amended after this started, so it cannot be applied. Cancel it, and start it again", p.To)
	case p.Parked > 0:
		text += fmt.Sprintf("; %d parked, to retry or cancel", p.Parked)
	case p.Ready():
		text += "; it is ready to apply"
	case p.Open() && p.Cancelled == p.Total:
		text = "Every grading was cancelled, so there is nothing to apply"
	}
	if p.Cancelled > 0 && p.Cancelled < p.Total {
		text += fmt.Sprintf(". Of those, %s cancelled", english.Plural(p.Cancelled, "was", "were"))
	}
	if p.Late > 0 {
		text += fmt.Sprintf(". Applying does not wait for the %d that came late", p.Late)
	}
	return fmt.Sprintf("%s. %s judged from stored runs, and %s again.", text,
		english.Plural(p.ReusedMLPs, "MLP is", "MLPs are"), english.Plural(p.RerunMLPs, "runs", "run"))
}

// Route says which rounds the re-score is about.
func (p Preview) Route() string {
	if p.Amendment {
		return "to amend " + p.To
	}
	return "from " + p.From + " to " + p.To
}

// BoardTitle says which leaderboards are compared.
func (p Preview) BoardTitle() string {
	before, after := "as it is", "as it would be"
	if p.Applied() || p.State == contest.RescoreReverted {
		before, after = "as it was", "as applying this left it"
	}
	if p.Leaderboard.Before != p.To {
		after = "that of " + p.To + " " + after
	}
	return fmt.Sprintf("The leaderboard of %s %s, and %s. %s, listed first.", p.Leaderboard.Before, before, after,
		english.Plural(p.Leaderboard.Movers, "team moves", "teams move"))
}

// Selected says which submissions the re-score is of.
func (p Preview) Selected() string {
	s, conditions := p.Selection, []string{}
	if s.Best {
		conditions = append(conditions, "each participant's best")
	}
	if s.Nominated {
		conditions = append(conditions, "the nominated ones")
	}
	if s.IDs != nil {
		conditions = append(conditions, "with the ids "+strings.Join(s.IDs, ", "))
	}
	if s.Participant != "" {
		conditions = append(conditions, "by "+s.Participant)
	}
	if s.Since != nil {
		conditions = append(conditions, "sent from "+s.Since.UTC().Format(time.DateTime)+" UTC")
	}
	if s.Until != nil {
		conditions = append(conditions, "sent before "+s.Until.UTC().Format(time.DateTime)+" UTC")
	}
	return cmp.Or(strings.Join(conditions, "; "), "all")
}

// Unchanged is what to say of the rules if they have no differences.
func (p Preview) Unchanged() string {
	if len(p.SuiteNotes) > 0 {
		return "The rules stay, but the MLPs change."
	}
	return "The rules, the MLPs and their truth are the same."
}

// Why names the causes of a participant's move.
func (r BoardRow) Why() string {
	switch {
	case r.Pending:
		return "not judged yet"
	case r.LeftOut != "":
		return r.LeftOut
	case len(r.Causes) > 0:
		return listCauses(r.Causes)
	case r.Old == nil:
		return "new on this leaderboard"
	case r.New == nil:
		return "none of its submissions counts"
	case r.Old.Submission != r.New.Submission:
		return "another of its submissions counts"
	case r.scoreMove() > 0:
		return "the re-score replaces its grading"
	case r.Moved():
		return "others moved"
	}
	return "no change"
}

// Why names the causes of a submission's move. It is empty while there is nothing to compare.
func (s Submission) Why() string {
	if len(s.Causes) == 0 && s.Old.State == s.New.State && s.New.State.Ended() {
		return "same score"
	}
	return listCauses(s.Causes)
}

func listCauses(causes []ranking.Cause) string {
	words := make([]string, len(causes))
	for i, cause := range causes {
		words[i] = string(cause)
	}
	return strings.Join(words, ", ")
}

// Ranked is the rank, or a dash.
func (p *Place) Ranked() string {
	if p == nil {
		return "-"
	}
	return strconv.Itoa(p.Rank)
}

// Scored is the score, or a dash.
func (p *Place) Scored() string {
	if p == nil {
		return "-"
	}
	return report.Score(&p.Score)
}

// Outcome is the score, or why there is none.
func (s Side) Outcome() string {
	if s.Score != nil {
		return report.Score(s.Score)
	}
	return cmp.Or(string(s.Failure), string(s.State))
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
	board := [][]any{{"PARTICIPANT", "OLD RANK", "NEW RANK", "OLD SCORE", "NEW SCORE", "CAUSE"}}
	for _, r := range p.Leaderboard.Rows {
		board = append(board, []any{r.Participant, r.Old.Ranked(), r.New.Ranked(), r.Old.Scored(), r.New.Scored(), r.Why()})
	}
	scores := [][]any{{"SUBMISSION", "PARTICIPANT", "OLD SCORE", "NEW SCORE", "NEW VERDICTS", "NEW BILLS", "CAUSE"}}
	mlps := [][]any{{"SUBMISSION", "MLP", "NAME", "OLD REASON", "NEW REASON", "OLD FLOPS", "NEW FLOPS"}}
	for _, s := range p.Submissions {
		scores = append(scores, []any{s.ID, s.Participant, s.Old.Outcome(), s.New.Outcome(), s.Verdicts(), s.Bills(), s.Why()})
		for _, c := range s.Changes {
			mlps = append(mlps, []any{s.ID, c.Position, c.Name, c.OldReason, c.NewReason, c.OldFLOPs, c.NewFLOPs})
		}
	}

	var out strings.Builder
	fmt.Fprintf(&out, "Re-score %d %s is %s. %s\n", p.ID, p.Route(), p.State, p.Progress())
	_ = report.Table(&out, []any{"Submissions", p.Selected()}, []any{"Reason", cmp.Or(p.Why, "none was given")}, []any{"Digest", p.Digest})
	table := func(rows [][]any, ifEmpty string) {
		if len(rows) == 1 {
			rows = [][]any{{ifEmpty}}
		}
		out.WriteString("\n")
		_ = report.Table(&out, rows...) // a Builder takes every write
	}
	table(rules, p.Unchanged())
	for _, note := range p.SuiteNotes {
		fmt.Fprintln(&out, note)
	}
	fmt.Fprintf(&out, "\n%s\n", p.BoardTitle())
	table(board, "Nobody is on it.")
	table(scores, "It has no submissions.")
	if p.Caveat != "" {
		fmt.Fprintf(&out, "\n%s\n", p.Caveat)
	}
	unchanged := "No MLP's verdict or bill has changed."
	if p.Suites.Added > 0 {
		unchanged = "No verdict or bill has changed on an MLP that both suites have. Failures on the new MLPs are not listed here."
	}
	table(mlps, unchanged)
	_, err := io.WriteString(w, out.String())
	return err
}

// WriteCSV writes a row for each submission.
func (p Preview) WriteCSV(w io.Writer) error {
	rows := [][]any{{
		"submission", "participant", "old_status", "new_status", "old_score", "new_score", "old_rank", "new_rank",
		"old_score_all_mlps", "new_score_all_mlps", "changed_verdicts", "changed_bills", "changed_mlps", "causes",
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
			s.Old.FullScore, s.New.FullScore, s.Verdicts(), s.Bills(), strings.Join(changes, "; "), listCauses(s.Causes),
		})
	}
	return report.CSV(w, rows...)
}
