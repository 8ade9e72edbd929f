package standing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/store"
)

// An imported submission follows its row, so that a wrong row is mended by importing it again.

// Mended is a stored submission as its row would have it, with the names of the columns that differ.
func Mended(stored, row contest.Submission) (want contest.Submission, columns []string) {
	want = stored
	differs := func(column string, so bool) bool {
		if so {
			columns = append(columns, column)
		}
		return so
	}
	if differs("participant", row.Participant != stored.Participant) {
		want.Participant = row.Participant
	}
	if differs("submitted_at", !row.SubmittedAt.Equal(stored.SubmittedAt)) {
		want.SubmittedAt = row.SubmittedAt
	}
	if differs("official_score", row.OfficialScore != nil && (stored.OfficialScore == nil || *stored.OfficialScore != *row.OfficialScore)) {
		want.OfficialScore = row.OfficialScore
	}
	marks := row.Marks
	if differs("late", marks.Late != nil && *marks.Late != stored.Late) {
		want.Late = *marks.Late
	}
	if differs("official_status", marks.Failed != nil && *marks.Failed != stored.FailedElsewhere()) {
		want.Disqualification = withFailure(want, *marks.Failed)
	}
	if differs("nominated", marks.Nominated != nil && *marks.Nominated != want.Nominated) {
		want.Nominated = *marks.Nominated
	}
	return want, columns
}

// withFailure dates a failure from the sending, as the entry was never in the running. An admin's disqualification is not the row's to lift.
func withFailure(sub contest.Submission, failed bool) *contest.Disqualification {
	mark := *cmp.Or(sub.Disqualification, &contest.Disqualification{Why: "it failed at the grader that it was imported from", Imported: true})
	switch {
	case failed:
		mark.Since = &sub.SubmittedAt
	case mark.Imported:
		return nil
	default:
		mark.Since = &mark.At
	}
	return &mark
}

// Mend makes an imported submission agree with its row, but for the archive.
func Mend(ctx context.Context, tx store.Tx, row contest.Submission) error {
	g, err := tx.OwnGrading(ctx, row.ID)
	if err != nil {
		return err
	}
	if row.Participant, err = tx.CurrentName(ctx, row.Participant); err != nil {
		return err
	}
	stored := g.Submission
	want, columns := Mended(stored, row)
	if len(columns) == 0 {
		return nil
	}
	if slices.Equal(columns, []string{"official_score"}) {
		return tx.MendImport(ctx, want)
	}
	if err := requireNoResultIsFinal(ctx, tx, row.ID); err != nil {
		return err
	}
	if slices.Contains(columns, "nominated") || want.Nominated && slices.Contains(columns, "participant") {
		if err := requireChoiceFits(ctx, tx, g.Round, want); err != nil {
			return err
		}
	}
	err = rankAfter(ctx, tx, stored, func() error { return tx.MendImport(ctx, want) })
	if err != nil {
		return err
	}
	if slices.Contains(columns, "official_status") {
		if err := tx.SetDisqualification(ctx, []string{row.ID}, want.Disqualification); err != nil {
			return err
		}
	}
	switch barred := want.Late || want.Disqualification != nil; {
	case barred:
		return hold(ctx, tx, row.ID)
	case stored.Late || stored.Disqualification != nil:
		return unhold(ctx, tx, row.ID)
	}
	return updateSubmissions(ctx, tx, row.ID)
}

// requireChoiceFits goes by the marks alone: the other grader took the choice, however the entry fares here.
func requireChoiceFits(ctx context.Context, tx store.Tx, round contest.Round, sub contest.Submission) error {
	if err := requireNoFinalIsUnsealed(ctx, tx, round.Name); err != nil || !sub.Nominated {
		return err
	}
	entries, err := tx.Entries(ctx, round.Name, sub.Participant)
	if err != nil {
		return err
	}
	var chosen []string
	for _, e := range entries {
		if e.Chosen {
			chosen = append(chosen, e.Submission)
		}
	}
	return CheckImportedChoices(round, sub.Participant, append(chosen, sub.ID))
}

// CheckImportedChoices refuses more nominations than a round allows.
func CheckImportedChoices(round contest.Round, participant string, chosen []string) error {
	switch {
	case round.Nominations == 0:
		return contest.RefuseAs(contest.ErrConflict, "round %q has no nominations; give it some with `graderd round set %[1]s --nominations N`", round.Name)
	case len(chosen) > round.Nominations:
		return contest.RefuseAs(contest.ErrConflict, "%q would have nominated %.200s, and the round allows %s; take one back first",
			participant, strings.Join(chosen, ", "), english.Plural(round.Nominations, "nomination", ""))
	}
	return nil
}

// Discard deletes an imported submission whose row now names another archive, with all that was made of the old one.
func Discard(ctx context.Context, tx store.Tx, sub contest.Submission) error {
	if err := requireNoResultIsFinal(ctx, tx, sub.ID); err != nil {
		return err
	}
	if d := sub.Disqualification; d != nil && !d.Imported {
		return contest.RefuseAs(contest.ErrConflict, "an admin has disqualified submission %q; to give it another archive, first run `graderd reinstate %[1]s`", sub.ID)
	}
	return rankAfter(ctx, tx, sub, func() error {
		if _, err := tx.DropArchives(ctx, []string{sub.ID}); err != nil {
			return err
		}
		return tx.EraseSubmissions(ctx, []string{sub.ID})
	})
}

// rankAfter makes a change that may take a submission from its participant, and ranks what they have left.
func rankAfter(ctx context.Context, tx store.Tx, sub contest.Submission, change func() error) error {
	gradings, err := tx.CandidatesOf(ctx, sub.ID)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	for _, g := range gradings {
		if !g.Current {
			continue
		}
		round, err := tx.Round(ctx, g.Round)
		if err != nil {
			return err
		}
		if err := Rank(ctx, tx, round, sub.Participant); err != nil {
			return err
		}
	}
	return nil
}
