package web

import (
	"html"
	"net/url"
	"regexp"
	"strings"
)

var (
	formTag     = regexp.MustCompile(`(?s)<form[^>]* id="([^"]+)"[^>]* action="([^"]+)"[^>]*>(.*?)</form>`)
	inputTag    = regexp.MustCompile(`<input[^>]* name="(\w+)"[^>]*>`)
	valueOfTag  = regexp.MustCompile(` value="([^"]*)"`)
	textareaTag = regexp.MustCompile(`(?s)<textarea name="(\w+)"[^>]*>(.*?)</textarea>`)
)

// A form is one of an admin's page, with the values that a browser would send.
type form struct {
	b      *bed
	action string
	url.Values
}

func (b *bed) formIn(page, id string) form {
	b.t.Helper()
	for _, match := range formTag.FindAllStringSubmatch(page, -1) {
		if match[1] == id {
			return form{b, match[2], valuesIn(match[3])}
		}
	}
	b.t.Fatalf("there is no form %q in:\n%s", id, page)
	return form{}
}

func valuesIn(fields string) url.Values {
	values := url.Values{}
	for _, input := range inputTag.FindAllStringSubmatch(fields, -1) {
		tag, name := input[0], input[1]
		switch value := valueOfTag.FindStringSubmatch(tag); {
		case strings.Contains(tag, `type="checkbox"`) && !strings.Contains(tag, " checked"):
		case value != nil:
			values.Add(name, html.UnescapeString(value[1]))
		case strings.Contains(tag, " checked"):
			values.Add(name, "on")
		}
	}
	for _, area := range textareaTag.FindAllStringSubmatch(fields, -1) {
		values.Add(area[1], html.UnescapeString(area[2]))
	}
	return values
}

// send takes the edits as names and values in turn, gives a reason, and returns the page that comes back.
func (f form) send(status int, edits ...string) string {
	f.b.t.Helper()
	f.Set("why", "test")
	for i := 0; i < len(edits); i += 2 {
		f.Set(edits[i], edits[i+1])
	}
	// A browser ends every line with CR LF.
	return f.b.expect(status, "admin", "POST "+f.action, strings.ReplaceAll(f.Encode(), "%0A", "%0D%0A")).body
}
