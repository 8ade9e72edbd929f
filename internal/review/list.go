package review

import (
	"context"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// A Kind is one of the lists of cases to review.
type Kind string

// Suspects have flags about what the entry did. Noise is flags about what the host may have done to it.
const (
	Suspects Kind = "suspects"
	Copied   Kind = "copies"
	Noise    Kind = "noise"
)

func (k Kind) check() error {
	if !slices.Contains(kinds, k) {
		return contest.Refuse("kind is %.40q; it must be %s, %s or %s", k, Suspects, Copied, Noise)
	}
	return nil
}

// A List is a page of the cases of one kind, and how many cases wait in each.
type List struct {
	Kind    Kind           `json:"kind"`
	Decided bool           `json:"decided"`
	Waiting map[Kind]int   `json:"waiting"`
	Cases   []contest.Case `json:"cases"`
	Groups  []Group        `json:"groups"`
	More    bool           `json:"-"`
}

// ReadList reads the cases that wait, or else those that an admin has decided.
func ReadList(ctx context.Context, s *store.Store, kind Kind, decided bool, page store.Page) (l List, err error) {
	if err := kind.check(); err != nil {
		return l, err
	}
	l = List{kind, decided, map[Kind]int{Copied: 0}, []contest.Case{}, []Group{}, false}
	if l.Waiting[Suspects], l.Waiting[Noise], err = s.CountFlagged(ctx); err != nil {
		return l, err
	}
	groups, err := Copies(ctx, s)
	for _, g := range groups {
		if !g.Decided() {
			l.Waiting[Copied]++
		}
		if kind == Copied && g.Decided() == decided {
			l.Groups = append(l.Groups, g)
		}
	}
	if err == nil && kind != Copied {
		l.Cases, err = flaggedCases(ctx, s, kind == Suspects, decided, store.Page{Offset: page.Offset, Limit: page.Limit + 1})
	}
	l.Groups = l.Groups[min(page.Offset, len(l.Groups)):]
	l.More = len(l.Cases)+len(l.Groups) > page.Limit
	l.Cases, l.Groups = l.Cases[:min(page.Limit, len(l.Cases))], l.Groups[:min(page.Limit, len(l.Groups))]
	return l, err
}

// Count is how many cases of a kind wait.
func (l List) Count(kind Kind) int { return l.Waiting[kind] }

// Meaning says what a list holds.
func (k Kind) Meaning() string {
	return map[Kind]string{
		Suspects: "These entries may have hidden residual time.",
		Copied:   "Each group has equal archives, or equal predictions, from several teams.",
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
