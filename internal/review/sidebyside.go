package review

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/similar"
	"graderd/store"
)

// These bound what is shown of two entries.
const (
	mostParts    = 50
	passageLines = 150
	lineLength   = 300
)

// A SideBySide is the code that two submissions share.
type SideBySide struct {
	Submission Side `json:"submission"`
	Other      Side `json:"other"`
	contest.Overlap
	Parts       []Part `json:"parts" doc:"the longest first"`
	MoreParts   int    `json:"more_parts" doc:"how many shorter ones are left out"`
	CommonParts int    `json:"common_parts" doc:"how many are left out as common code"`
}

// A Side is one of the two.
type Side struct {
	ID          string    `json:"id"`
	Participant string    `json:"participant"`
	Round       string    `json:"round"`
	SubmittedAt time.Time `json:"submitted_at"`
}

// A Part is a passage of each, with the same tokens.
type Part struct {
	Submission Passage `json:"submission"`
	Other      Passage `json:"other"`
}

// A Passage is some lines of a file.
type Passage struct {
	File      string   `json:"file"`
	FirstLine int      `json:"first_line"`
	LastLine  int      `json:"last_line"`
	Lines     []string `json:"lines" doc:"a long passage or line is cut short, and ends in an ellipsis"`
}

// Align takes any two submissions, whether or not they are listed as a match.
func Align(ctx context.Context, s *store.Store, id, other string) (result SideBySide, err error) {
	if id == other {
		return result, contest.Refuse("both submissions are %.100q; name two", id)
	}
	var a, b similar.Code
	if result.Submission, a, err = readSide(ctx, s, id); err != nil {
		return result, err
	}
	if result.Other, b, err = readSide(ctx, s, other); err != nil {
		return result, err
	}
	if _, err := UpdateMatches(ctx, s); err != nil {
		return result, err
	}
	common, err := s.CommonFingerprints(ctx)
	if err != nil {
		return result, err
	}
	aligned := similar.Align(a, b, similar.FromBytes(common), mostParts)
	result.Overlap, result.MoreParts, result.CommonParts, result.Parts = aligned.Overlap, aligned.MoreParts, aligned.CommonParts, []Part{}
	for _, part := range aligned.Parts {
		result.Parts = append(result.Parts, Part{excerpt(part.A), excerpt(part.B)})
	}
	return result, nil
}

func readSide(ctx context.Context, s *store.Store, id string) (Side, similar.Code, error) {
	own, err := s.OwnGrading(ctx, id)
	if err != nil {
		return Side{}, similar.Code{}, err
	}
	sub := own.Submission
	code, err := readCode(ctx, s, sub.Archive)
	if errors.Is(err, contest.ErrNoFile) {
		err = contest.RefuseAs(contest.ErrNotFound, "the archive of submission %q is no longer kept", id)
	}
	return Side{sub.ID, sub.Participant, sub.Round, sub.SubmittedAt}, code, err
}

func excerpt(p similar.Passage) Passage {
	shown := Passage{File: p.File, FirstLine: p.FirstLine, LastLine: p.FirstLine + strings.Count(p.Text, "\n")}
	for line := range strings.SplitSeq(p.Text, "\n") {
		if len(shown.Lines) == passageLines {
			shown.Lines = append(shown.Lines, "…")
			break
		}
		start := fmt.Sprintf("%.*s", lineLength, line)
		if start != line {
			start += "…"
		}
		shown.Lines = append(shown.Lines, contest.CleanText(start))
	}
	return shown
}

// Summary says how much they share, and what is not shown.
func (s SideBySide) Summary() string {
	text := fmt.Sprintf("They share %s, which is %.0f%% of the smaller. %s has %d, and %s has %d. Common code is not counted.",
		english.Plural(s.Shared, "fingerprint", ""), 100*s.Share(), s.Submission.ID, s.Size, s.Other.ID, s.OtherSize)
	if s.CommonParts > 0 {
		text += fmt.Sprintf(" %s left out as common.", english.Plural(s.CommonParts, "matching part is", "matching parts are"))
	}
	if s.MoreParts > 0 {
		text += fmt.Sprintf(" These are the %d longest parts of %d.", len(s.Parts), len(s.Parts)+s.MoreParts)
	}
	return text
}
