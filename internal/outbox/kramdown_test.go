package outbox

import (
	"html"
	"math/rand/v2"
	"regexp"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
)

func TestMessageToAIcrowdIsNoMarkup(t *testing.T) {
	for message, want := range map[string]string{
		"Graded: 3 of 4 MLPs passed (1 exception).": "Graded: 3 of 4 MLPs passed (1 exception).",
		`*a*{:onclick="x"}`:                         "&#42;a&#42;&#123;:onclick=&#34;x&#34;&#125;",
		"in __init__":                               "in &#95;&#95;init&#95;&#95;",
		"a <b> &amp; [c](d)":                        "a &#60;b&#62; &#38;amp; &#91;c&#93;(d)",
		"1. a\n\n# b | c":                           "&#49;. a&#10;&#10;# b &#124; c",
		"use --json...":                             "use -&#45;json.&#46;&#46;",
	} {
		form := aicrowdForm(Event{Summary: &report.Summary{Status: contest.Failed, Message: message}})
		if got := form.Get("grading_message"); got != want {
			t.Errorf("%q is sent as %q, want %q", message, got, want)
		}
	}
}

func TestAnyMessageToAIcrowdKeepsItsTextAndStartsNoMarkup(t *testing.T) {
	reference := regexp.MustCompile(`&#\d+;`)
	// What Kramdown's block parsers, and then its span parsers, begin with.
	markup := regexp.MustCompile("^\\PL|[\n|]|[*_`<\\[\"'$&\\\\]|\\{:|--|\\.\\.\\.|>>")
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("aé1 \t\n!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
	for range 5000 {
		message := make([]rune, 1+random.IntN(12))
		for i := range message {
			message[i] = alphabet[random.IntN(len(alphabet))]
		}
		sent := aicrowdForm(Event{Summary: &report.Summary{Status: contest.Failed, Message: string(message)}}).Get("grading_message")
		if html.UnescapeString(sent) != string(message) || markup.MatchString(reference.ReplaceAllString(sent, "x")) {
			t.Fatalf("%q is sent as %q", string(message), sent)
		}
	}
}
