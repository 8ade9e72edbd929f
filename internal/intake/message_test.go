package intake

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"graderd/internal/contest"
)

var cleanMessage = `{
"version": 1, "id": "123", "aicrowd_id": "123", "participant": "équipe", "round": "phase2",
"archive": {"object": "entry", "sha256": "` + strings.Repeat("ab", 32) + `"}}`

func edited(old, with string) []byte { return []byte(strings.ReplaceAll(cleanMessage, old, with)) }

func TestMessageReadsTheSameAsPeopleSaveIt(t *testing.T) {
	want, err := readMessage([]byte(cleanMessage))
	if err != nil || want.Participant != "équipe" || want.AIcrowdID != "123" {
		t.Fatal(want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(cleanMessage))
	for name, data := range map[string][]byte{
		"CRLF": edited("\n", "\r\n"), "byte-order mark": []byte("\ufeff" + cleanMessage), "UTF-16": utf16,
		"numbers for ids": edited(`"123"`, "123"), "floats for ids": edited(`"123"`, "123.0"), "1.0": edited(": 1,", ": 1.0,"),
		"decomposed accent": edited("é", "e\u0301"), "escaped accent": edited("é", `\u00e9`), "spaces around a name": edited("équipe", " équipe "),
		"upper-case hash": edited("ab", "AB"), "unknown and null fields": edited(`"object"`, `"url": null, "size": 3, "object"`),
	} {
		if got, err := readMessage(data); got != want || err != nil {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestBadMessageIsRefusedByItsCause(t *testing.T) {
	for says, data := range map[string][]byte{
		"version is 0 or missing":  edited(`"version": 1,`, ""),
		`id is "1.2"`:              edited(`"id": "123"`, `"id": "1.2"`),
		"id must be text":          edited(`"id": "123"`, `"id": 1.5`),
		`aicrowd_id is "12b"`:      edited(`"aicrowd_id": "123"`, `"aicrowd_id": "12b"`),
		"control character":        edited("équipe", `a\u001b[2J`),
		"not UTF-8":                edited("é", "\xe9"),
		"either archive.object or": edited(`"object"`, `"url": "https://example.org", "object"`),
		"64 hexadecimal digits":    edited("abab", "../x"),
		`round is ""`:              edited("phase2", ""),
		"line 3":                   edited("}}", "},}"),
		"must be an object":        []byte("[]"),
	} {
		if _, err := readMessage(data); !contest.IsRefusal(err) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v; want %q", err, says)
		}
	}
}

func TestNoDamagedMessageYieldsAnUnsafeID(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = ".*> \x00\xff\"{}/1a"
	for range 20000 {
		data := []byte(cleanMessage)
		for range 1 + random.IntN(3) {
			data[random.IntN(len(data))] = alphabet[random.IntN(len(alphabet))]
		}
		m, err := readMessage(data)
		id, aicrowdID := m.ids()
		if err != nil && !contest.IsRefusal(err) || strings.ContainsAny(id+aicrowdID, ".*> /\x00") {
			t.Fatalf("%q gave ids %q and %q: %v", data, id, aicrowdID, err)
		}
	}
}

func TestOnlyListedHostsAreAllowed(t *testing.T) {
	for address, want := range map[string]bool{
		"https://files.example.org/a?b": true, "https://FILES.example.org:443/": true, "https://other.example.org:8443/": true,
		"http://files.example.org/": false, "https://files.example.org:8443/": false, "https://other.example.org/": false,
		"https://files.example.org.example.net/": false, "https://files.example.org@example.net/": false, "file:///etc/passwd": false,
	} {
		u, _ := url.Parse(address)
		if err := checkHost(u, []string{"files.example.org", "other.example.org:8443"}); (err == nil) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
}
