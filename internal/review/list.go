package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/store"
)

// A Kind is one of the lists of cases to review.
type Kind string

// Suspects have flags about what the entry did. Noise is flags about what the host may have done to it.
const (
	Suspects Kind = "suspects"
	Copied   Kind = "copies"
	Similar  Kind = "similar"
	Noise    Kind = "noise"
)

func (k Kind) check() error {
	if !slices.Contains(kinds, k) {
		return contest.Refuse("kind is %.40q; it must be %s, %s, %s or %s", k, Suspects, Copied, Similar, Noise)
	}
	return nil
}

// A List is a page of the cases of one kind, and how many cases wait in each.
type List struct {
	Kind    Kind                  `json:"kind"`
	Decided bool                  `json:"decided"`
	Waiting map[Kind]int          `json:"waiting"`
	Cases   []contest.Case        `json:"cases"`
	Groups  []Group               `json:"groups"`
	Matches []contest.MatchedCase `json:"matches"`
	Unread  int                   `json:"unread" doc:"how many submissions' source has not been compared yet"`
	More    bool                  `json:"-"`
}

// ReadList reads the cases that wait, or else those that an admin has decided.
func ReadList(ctx context.Context, s *store.Store, kind Kind, decided bool, page store.Page) (l List, err error) {
	if err := kind.check(); err != nil {
		return l, err
	}
	l = List{Kind: kind, Decided: decided, Waiting: map[Kind]int{}, Cases: []contest.Case{}, Groups: []Group{}, Matches: []contest.MatchedCase{}}
	if l.Waiting[Suspects], l.Waiting[Noise], err = s.CountFlagged(ctx); err != nil {
		return l, err
	}
	groups, err := Copies(ctx, s)
	if err != nil {
		return l, err
	}
	if l.Unread, err = UpdateMatches(ctx, s); err != nil {
		return l, err
	}
	matches, err := matchedCases(ctx, s)
	if err != nil {
		return l, err
	}
	openGroups, decidedGroups := split(groups, Group.Decided)
	openMatches, decidedMatches := split(matches, func(m contest.MatchedCase) bool { return m.Clearance != nil || m.Disqualification != nil })
	l.Waiting[Copied], l.Waiting[Similar] = len(openGroups), len(openMatches)
	groups, matches = openGroups, openMatches
	if decided {
		groups, matches = decidedGroups, decidedMatches
	}

	switch kind {
	case Copied:
		l.Groups, l.More = pageOf(groups, page)
	case Similar:
		l.Matches, l.More = pageOf(matches, page)
	default:
		l.Cases, err = flaggedCases(ctx, s, kind == Suspects, decided, store.Page{Offset: page.Offset, Limit: page.Limit + 1})
		l.Cases, l.More = pageOf(l.Cases, store.Page{Limit: page.Limit})
	}
	return l, err
}

func split[T any](all []T, isDecided func(T) bool) (open, decided []T) {
	for _, item := range all {
		if isDecided(item) {
			decided = append(decided, item)
		} else {
			open = append(open, item)
		}
	}
	return open, decided
}

func pageOf[T any](all []T, page store.Page) (items []T, more bool) {
	all = all[min(page.Offset, len(all)):]
	return append([]T{}, all[:min(page.Limit, len(all))]...), len(all) > page.Limit
}

// UnreadNote tells of sources that UpdateMatches has left out, if there are any.
func UnreadNote(unread int) string {
	if unread == 0 {
		return ""
	}
	return fmt.Sprintf("The source of %s is not compared yet. Ask again in a minute; if this stays, an archive is damaged.", english.Plural(unread, "submission", ""))
}

// Count is how many cases of a kind wait.
func (l List) Count(kind Kind) int { return l.Waiting[kind] }

// Noun is what a list holds, after "the".
func (k Kind) Noun() string {
	if k == Similar {
		return "similar entries"
	}
	return string(k)
}

// Meaning says what a list holds.
func (k Kind) Meaning() string {
	return map[Kind]string{
		Suspects: "These entries may have hidden residual time.",
		Copied:   "Each group has equal archives, or equal predictions, from several teams.",
		Similar:  "Each entry has code that another team sent earlier. Code that many teams share is not counted.",
		Noise:    "The host may have cost these entries an MLP or a higher price. A re-score runs one again.",
	}[k]
}

func flaggedCases(ctx context.Context, s *store.Store, suspect, decided bool, page store.Page) ([]contest.Case, error) {
	flagged, err := s.FlaggedCases(ctx, suspect, decided, page)
	cases := []contest.Case{}
	for _, f := range flagged {
		f.Note = f.Text()
		if !decided {
			f.Clearance = nil // of other findings
		}
		cases = append(cases, f.Case)
	}
	return cases, err
}
