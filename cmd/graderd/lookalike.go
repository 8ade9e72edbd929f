package main

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// lookalikes returns the names that a reader could take for name, and that graderd would not.
func lookalikes(name string, names []string) (alike []string) {
	for _, other := range names {
		if other != name && appearance(other) == appearance(name) {
			alike = append(alike, other)
		}
	}
	return alike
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
