package review

import (
	"context"
	"slices"

	"graderd/internal/contest"
	"graderd/store"
)

// A Kind is one list of the desk.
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

// A Desk is a page of one list, and how many cases wait in each.
type Desk struct {
	Kind    Kind           `json:"kind"`
	Decided bool           `json:"decided"`
	Waiting map[Kind]int   `json:"waiting"`
	Cases   []contest.Case `json:"cases"`
	Groups  []Group        `json:"groups"`
	More    bool           `json:"-"`
}

// Open reads the cases that wait, or else those that an admin has decided.
func Open(ctx context.Context, s *store.Store, kind Kind, decided bool, page store.Page) (d Desk, err error) {
	if err := kind.check(); err != nil {
		return d, err
	}
	d = Desk{kind, decided, map[Kind]int{Copied: 0}, []contest.Case{}, []Group{}, false}
	if d.Waiting[Suspects], d.Waiting[Noise], err = s.CountFlagged(ctx); err != nil {
		return d, err
	}
	groups, err := Copies(ctx, s)
	for _, g := range groups {
		if !g.Decided() {
			d.Waiting[Copied]++
		}
		if kind == Copied && g.Decided() == decided {
			d.Groups = append(d.Groups, g)
		}
	}
	if err == nil && kind != Copied {
		d.Cases, err = s.Flagged(ctx, kind == Suspects, decided, store.Page{Offset: page.Offset, Limit: page.Limit + 1})
	}
	d.Groups = d.Groups[min(page.Offset, len(d.Groups)):]
	d.More = len(d.Cases)+len(d.Groups) > page.Limit
	d.Cases, d.Groups = d.Cases[:min(page.Limit, len(d.Cases))], d.Groups[:min(page.Limit, len(d.Groups))]
	return d, err
}

// Count is how many cases of a kind wait.
func (d Desk) Count(kind Kind) int { return d.Waiting[kind] }

// Meaning says what a list holds.
func (k Kind) Meaning() string {
	return map[Kind]string{
		Suspects: "These entries may have hidden residual time.",
		Copied:   "Each group has equal archives, or equal predictions, from several teams.",
		Noise:    "The host may have cost these entries an MLP or a higher price. A re-score runs one again.",
	}[k]
}
