package people

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Lookalikes warns of each known name that a reader could take for name, and that graderd would not.
func Lookalikes(name string, known []string) (warnings []string) {
	looks := appearance(name)
	for _, other := range known {
		if other != name && appearance(other) == looks {
			warnings = append(warnings, fmt.Sprintf("%+q differs from %+q only in case or invisible characters, and counts as someone else. "+
				"If they are one team, `graderd participant merge` joins them.", name, other))
		}
	}
	return warnings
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
