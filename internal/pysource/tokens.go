// Package pysource reads an entry's Python source, and never runs it. Its time and memory grow no faster than the text.
package pysource

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind is a Token's.
type Kind int

// An End is that of a statement, or a colon after which one may begin.
const (
	Name Kind = iota // keywords too
	Number
	Text
	Mark
	End
)

// A Token is a word of Python.
type Token struct {
	Kind Kind
	Text string
	Line int
	// Offset is where it begins in the Normal source.
	Offset int
}

// Normal ends each line in a newline alone, and drops byte order marks.
func Normal(source string) string {
	source = strings.ReplaceAll(source, "\ufeff", "")
	source = strings.ReplaceAll(source, "\r\n", "\n")
	return strings.ReplaceAll(source, "\r", "\n")
}

// Tokens yields those of a file, without its comments. It takes any bytes.
func Tokens(source string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		rest := Normal(source) + "\n"
		size, line, depth := len(rest), 1, 0
		for rest != "" {
			kind, length, counts := next(rest)
			token := Token{kind, rest[:length], line, size - len(rest)}
			rest, line = rest[length:], line+strings.Count(token.Text, "\n")
			switch token.Text {
			case "(", "[", "{":
				depth++
			case ")", "]", "}":
				depth = max(0, depth-1)
			case "\n":
				token.Kind, counts = End, depth == 0
			case ";", ":":
				if depth == 0 {
					token.Kind = End
				}
			}
			if counts && !yield(token) {
				return
			}
		}
	}
}

// next measures the token that begins a text which ends in a newline.
func next(text string) (kind Kind, length int, counts bool) {
	if text[0] == ' ' {
		return Mark, len(text) - len(strings.TrimLeft(text, " ")), false
	}
	word := strings.IndexFunc(text, func(r rune) bool { return r != '_' && r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	switch first := text[0]; {
	case first == '#':
		return Mark, strings.IndexByte(text, '\n'), false
	case strings.HasPrefix(text, "\\\n"):
		return Mark, 2, false
	case (text[word] == '"' || text[word] == '\'') && word <= 2 && strings.Trim(text[:word], "rRbBfFuU") == "":
		return Text, word + quoted(text[word:]), true
	case word > 0 && first >= '0' && first <= '9':
		return Number, word, true
	case word > 0:
		return Name, word, true
	default:
		return Mark, 1, first > ' '
	}
}

// quoted measures a string. One that is never closed ends with its line, or with the text.
func quoted(text string) int {
	quote := text[:1]
	if strings.HasPrefix(text, quote+quote+quote) {
		quote = text[:3]
	}
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case strings.HasPrefix(text[i:], quote):
			return i + len(quote)
		case text[i] == '\n' && len(quote) == 1:
			return i
		}
	}
	return len(text)
}
