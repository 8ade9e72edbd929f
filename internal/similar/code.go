// Package similar finds entries that share source, by winnowed fingerprints of their tokens (Schleimer, Wilkerson and Aiken, 2003).
//
// Fingerprints are stored. So a change to code.go or prints.go needs a migration that empties the tables fingerprints and last_comparison.
package similar

import (
	"strings"

	"graderd/internal/pysource"
)

// MostTokens is how much of an entry is read: about 25,000 lines of code.
const MostTokens = 250_000

// A File is one of an entry's Python files.
type File struct{ Name, Text string }

// Code is an entry without what a copier changes at no cost: names, constants, comments, imports and layout.
type Code struct {
	// Cut is set if it has more than MostTokens.
	Cut bool

	files  []File
	tokens []token
	// starts has the first token of each file, function and class. No fingerprint spans two, so their order does not matter.
	starts []int
}

type token struct {
	value uint32
	// back is how far before it the same name last stood, or 0. That pattern survives renaming, and tells formulas apart.
	back               int32
	file, line, offset int32
}

var (
	anyName, anyConstant = hashOf("name"), hashOf("constant")

	keywords = func() map[string]bool {
		all := map[string]bool{}
		for word := range strings.FieldsSeq(`False None True and as assert async await break class continue def del elif else except
			finally for from global if in is lambda nonlocal not or pass raise return try while with yield`) {
			all[word] = true
		}
		return all
	}()
)

// Read takes any text, and runs none of it.
func Read(files ...File) Code {
	var c Code
	for i, file := range files {
		file.Text = pysource.Normal(file.Text)
		c.files = append(c.files, file)
		c.starts = append(c.starts, len(c.tokens))
		r := reader{Code: &c, file: int32(i), imported: map[string]bool{}, last: map[string]int{}}
		for t := range pysource.Tokens(file.Text) {
			if len(c.tokens) == MostTokens && t.Kind != pysource.End {
				c.Cut = true
				return c
			}
			r.take(t)
		}
	}
	return c
}

// A reader adds one file to some Code.
type reader struct {
	*Code
	file      int32
	imported  map[string]bool
	last      map[string]int // where each name last stood
	statement string         // its first token
	previous  string
	inLibrary bool // the latest name is an imported one, or an attribute of one
	constant  bool // the statement's latest token is one
}

func (r *reader) take(t pysource.Token) {
	if r.statement == "" {
		r.statement = t.Text
	}
	switch {
	case t.Kind == pysource.End:
		r.statement, r.constant = "", false
	case r.statement == "import" || r.statement == "from":
		if len(r.imported) < MostTokens {
			r.imported[t.Text] = true
		}
	case t.Text == ",", t.Kind == pysource.Text && r.statement == t.Text: // formatters add commas, and a docstring is a comment
	case t.Kind == pysource.Name:
		r.takeName(t)
	case t.Kind == pysource.Number || t.Kind == pysource.Text:
		// A whole table of numbers is one constant, or any two tables would match.
		if !r.constant {
			r.add(t, anyConstant, 0)
		}
		r.constant = true
	case r.constant && (t.Text == "." || t.Text == "-"):
	default:
		r.inLibrary = r.inLibrary && t.Text == "."
		r.add(t, hashOf(t.Text), 0)
	}
	r.previous = t.Text
}

// takeName keeps the names that an entry cannot choose: Python's, and a library's.
func (r *reader) takeName(t pysource.Token) {
	if t.Text == "def" || t.Text == "class" {
		r.starts = append(r.starts, len(r.tokens))
	}
	attribute := r.previous == "."
	if !attribute {
		r.inLibrary = r.imported[t.Text]
	}
	switch {
	case keywords[t.Text], attribute && r.inLibrary:
		r.add(t, hashOf(t.Text), 0)
	case attribute:
		r.add(t, anyName, 0)
	default:
		back := 0
		if at, seen := r.last[t.Text]; seen {
			back = len(r.tokens) - at
		}
		r.last[t.Text] = len(r.tokens)
		r.add(t, anyName, back)
	}
}

func (r *reader) add(t pysource.Token, value uint32, back int) {
	r.tokens = append(r.tokens, token{value, int32(back), r.file, int32(t.Line), int32(t.Offset)})
	r.constant = false
}

// hashOf is FNV-1a, without the allocations of package fnv.
func hashOf(text string) uint32 {
	hash := uint32(2166136261)
	for i := range len(text) {
		hash = (hash ^ uint32(text[i])) * 16777619
	}
	return hash
}
