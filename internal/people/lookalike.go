package people

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"graderd/store"
)

// mostLookalikes bounds the warnings about one name.
const mostLookalikes = 5

// Names are the known ones, by how they look.
type Names map[string][]store.Name

// KnownNames reads those of all participants and tokens, earlier names too.
func KnownNames(ctx context.Context, s *store.Store) (Names, error) {
	all, err := s.Names(ctx)
	return indexNames(all), err
}

func indexNames(all []store.Name) Names {
	names := Names{}
	for _, n := range all {
		names.add(n)
	}
	return names
}

func (n Names) add(name store.Name) {
	looks := appearance(name.Name)
	if !slices.ContainsFunc(n[looks], func(known store.Name) bool { return known.Name == name.Name }) {
		n[looks] = append(n[looks], name)
	}
}

// Lookalikes warns of each known name that a reader could take for name, and that graderd would not.
func (n Names) Lookalikes(name string) (warnings []string) {
	alike, owner := n[appearance(name)], name
	if i := slices.IndexFunc(alike, func(known store.Name) bool { return known.Name == name }); i >= 0 {
		owner = alike[i].Current
	}
	for _, other := range alike {
		if other.Current != owner && len(warnings) < mostLookalikes {
			warnings = append(warnings, fmt.Sprintf("%+q differs from %+q only in case or invisible characters, and counts as someone else. "+
				"If they are one team, `graderd participant merge` joins them.", name, other.Name))
		}
	}
	return warnings
}

// Lookalikes gives the warnings about some names. One that is not known yet is known to those after it.
func Lookalikes(ctx context.Context, s *store.Store, names ...string) (warnings []string, err error) {
	known, err := KnownNames(ctx, s)
	for _, name := range names {
		warnings = append(warnings, known.Lookalikes(name)...)
		known.add(store.Name{Name: name, Current: name})
	}
	return warnings, err
}

// appearance leaves out a name's case, its invisible characters, and the kind and number of its spaces.
func appearance(name string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, name)
	return strings.Join(strings.Fields(norm.NFKC.String(cases.Fold().String(norm.NFKC.String(visible)))), " ")
}
