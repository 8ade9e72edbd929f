package contest

import (
	"strings"
	"unicode/utf8"
)

// CleanText makes users' text fit to store: PostgreSQL refuses NUL and broken UTF-8.
func CleanText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, string(utf8.RuneError)), "\x00", string(utf8.RuneError))
}
