package pysource

import (
	"cmp"
	"io/fs"
	"iter"
	"strings"

	"graderd/internal/contest"
)

// mostPlaces bounds a list of places in the source.
const mostPlaces = 5

// Imports lists the first places where the .py files of a folder import a package or a part of it, whether or not that code runs.
func Imports(folder fs.FS, name string) (places []contest.Line, err error) {
	err = eachFile(folder, func(file, source string) {
		if !strings.Contains(source, name) {
			return
		}
		for token := range imported(source) {
			if token.Text == name && len(places) < mostPlaces {
				places = append(places, contest.Line{File: contest.CleanText(file), Line: token.Line})
			}
		}
	})
	return places, err
}

// imported yields the first part of each module's name in the import statements.
func imported(source string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var statement, last string // their first and latest token
		for token := range Tokens(source) {
			follows := statement == "import" && (last == "import" || last == ",") || statement == "from" && last == "from"
			if follows && token.Kind == Name && !yield(token) {
				return
			}
			statement, last = cmp.Or(statement, token.Text), token.Text
			if token.Kind == End {
				statement = ""
			}
		}
	}
}
