package publish

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
)

// Verify makes the page again and compares the bytes, so the template is part of the format.
//
//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New(pageFile).Funcs(template.FuncMap{
	"value":  func(p *float64) float64 { return *p },
	"series": func(words []string) string { return english.WordSeries(words, "and") },
}).Parse(pageText))

func page(r Results) ([]byte, error) {
	var html bytes.Buffer
	err := pageTemplate.Execute(&html, r)
	// Marks that reorder text could make one name pass for another.
	return []byte(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, html.String())), err
}
