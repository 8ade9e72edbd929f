package outbox

import (
	"fmt"
	"strings"
	"unicode"
)

// kramdownMarks can begin or end markup anywhere in a line, or end the line.
const kramdownMarks = "\\`*_<>[]{}|$&\"'\n\r"

// kramdownText writes text so that Kramdown makes one paragraph of exactly that text.
// It uses character references, since a backslash does not escape every mark, nor in every place.
func kramdownText(text string) string {
	var out strings.Builder
	var last rune
	for i, r := range text {
		beginsBlock := i == 0 && !unicode.IsLetter(r)    // a heading, list, quotation, rule or code
		joinsLast := r == last && (r == '-' || r == '.') // into a dash or an ellipsis
		if beginsBlock || joinsLast || strings.ContainsRune(kramdownMarks, r) {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
		last = r
	}
	return out.String()
}
