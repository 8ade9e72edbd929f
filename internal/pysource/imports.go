package pysource

import (
	"bytes"
	"cmp"
	"io/fs"
	"iter"
	"path"

	"graderd/internal/contest"
)

// mostPlaces bounds a list of places in the source.
const mostPlaces = 5

// Imports lists the first places where the .py files of a folder import a package or a part of it, whether or not that code runs.
func Imports(folder fs.FS, name string) (places []contest.Line, err error) {
	err = fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(file) != ".py" {
			return err
		}
		source, err := fs.ReadFile(folder, file)
		if !bytes.Contains(source, []byte(name)) {
			return err
		}
		for token := range imported(string(source)) {
			if token.Text == name && len(places) < mostPlaces {
				places = append(places, contest.Line{File: contest.CleanText(file), Line: token.Line})
			}
		}
		return err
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
