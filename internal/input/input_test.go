package input

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Name  string  `json:"name"  toml:"name"`
	Count Whole   `json:"count" toml:"count"`
	Ratio float64 `json:"ratio" toml:"ratio"`
	Inner struct {
		On    bool     `json:"on"    toml:"on"`
		Cores []int    `json:"cores" toml:"cores"`
		Hosts []string `json:"hosts" toml:"hosts"`
	} `json:"inner" toml:"inner"`
}

func readTOML(data []byte, v any) error {
	_, err := SettingsOf(v).ReadTOML(data)
	return err
}

// savedForms is a text as editors and shells save it.
func savedForms(text string) map[string][]byte {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) []byte {
		data, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(crlf))
		return data
	}
	return map[string][]byte{
		"plain": []byte(text), "no last newline": []byte(strings.TrimSpace(text)), "CRLF": []byte(crlf), "BOM": []byte("\ufeff" + crlf),
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error that says %q", err, phrase)
	}
}

func TestEverySavedFormReadsTheSame(t *testing.T) {
	want := sample{Name: "équipe 队 🙂", Count: 272_000_000_000, Ratio: 5}
	want.Inner.On, want.Inner.Cores = true, []int{1, 2}
	for text, read := range map[string]func([]byte, any) error{
		"# café\nname = \"équipe 队 🙂\"\ncount = 2.72e11\nratio = 5\n[inner]\non = true\ncores = [1, 2.0]\n":              readTOML,
		"{\"name\": \"équipe 队 🙂\",\n\"count\": 2.72e11, \"ratio\": 5,\n\"inner\": {\"on\": true, \"cores\": [1, 2]}}\n": JSON,
	} {
		for form, data := range savedForms(text) {
			var got sample
			if err := read(data, &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s of %q: got %+v, %v", form, text, got, err)
			}
		}
	}
}

func TestWholeIsExactOrRefused(t *testing.T) {
	for text, want := range map[string]Whole{"4": 4, "4.0": 4, "-40e-1": -4, "2.72E+11": 272e9, "9223372036854775807": 1<<63 - 1, "null": 0} {
		var got Whole
		if err := JSON([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"4.5", "9223372036854775808", "9007199254740992.5", "1e999999999", `"4"`, "true", "[4]"} {
		wantError(t, JSON([]byte(text), new(Whole)), "must be a whole number; found "+text)
	}
}

func TestBadJSONIsNamedByLineOrField(t *testing.T) {
	for text, phrase := range map[string]string{
		"":                          "line 1",
		"{\r\n\"count\": 1,\r\n}":   "line 3",
		"{\n\"name\": \"caf\xe9\"}": "line 2 is not UTF-8",
		`{"inner": {"on": "yes"}}`:  "inner.on must be true or false; found string",
		`[]`:                        "the document must be an object; found array",
	} {
		wantError(t, JSON([]byte(text), new(sample)), phrase)
	}
}

func TestBadTOMLIsNamedByLineOrKey(t *testing.T) {
	for text, phrase := range map[string]string{
		"count = 1\r\nname = \r\n": "line 2, column",
		"count = 1\nname = ":       "line 2, column",
		"name = \"\"\"open\n":      "line ",
		"count = 1\ncount = 2":     "already defined",
		"\n# caf\xe9":              "line 2 is not UTF-8",
		"\nname = “a”":             "line 2, column 8: U+201C '“' may stand only in text",
		"name =\u00a0\"a\"":        "U+00A0",
		"count = 1.5":              "count must be a whole number; found 1.5",
		"count = 1e19":             "count must be a whole number; found 1e+19",
		"count = nan":              "count must be a whole number; found NaN",
		`count = "1"`:              "count must be a whole number; found text",
		"name = 0.7":               "name must be text in quotes; found a number",
		"inner.cores = 1":          "inner.cores must be a list in which each item is a whole number",
		`inner.hosts = ["a", 1]`:   "inner.hosts must be a list in which each item is text",
		"cuont = 1":                `unknown key "cuont"; the nearest is "count"`,
		"NAME = 1":                 `the nearest is "name"`,
		"cores = [1]":              `the nearest is "inner.cores"`,
		"[inner]\nratio = 1":       `unknown key "inner.ratio"; the nearest is "ratio"`,
		"[outer]\nhosts = [\"a\"]": `the nearest is "inner.hosts"`,
	} {
		wantError(t, readTOML([]byte(text), new(sample)), phrase)
	}
}

func TestEveryBeginningOfADocumentIsReadOrNamedByLine(t *testing.T) {
	const text = "name = \"é\"\r\n\n[inner] # é\ncores = [\n1,\n]\nhosts = ['''\na''']\n"
	for n := range len(text) {
		if err := readTOML([]byte(text[:n]), new(sample)); err != nil {
			wantError(t, err, "line ")
		}
	}
}

func TestSetTextReadsWhatShellsPass(t *testing.T) {
	for _, c := range []struct {
		key, text string
		want      any
	}{
		{"name", "007", "007"},
		{"name", `a "b", c`, `a "b", c`},
		{"count", "2.72e11", Whole(272e9)},
		{"ratio", "3", 3.0},
		{"inner.on", "True", true},
		{"inner.on", "1", true},
		{"inner.cores", "3", []int{3}},
		{"inner.cores", "0, 2", []int{0, 2}},
		{"inner.cores", "[0,2]", []int{0, 2}},
		{"inner.cores", "", []int{}},
		{"inner.hosts", "[::1]:443,a.org", []string{"[::1]:443", "a.org"}},
		{"inner.hosts", `["a.org", 'b.org']`, []string{"a.org", "b.org"}},
	} {
		settings := SettingsOf(new(sample))
		if err := settings.SetText(c.key, c.text); err != nil || !reflect.DeepEqual(settings[c.key].Interface(), c.want) {
			t.Errorf("%s=%s: got %#v, %v", c.key, c.text, settings[c.key], err)
		}
	}
	settings := SettingsOf(new(sample))
	wantError(t, settings.SetText("inner.on", "maybe"), "true or false")
	wantError(t, settings.SetText("inner.cores", "0-3"), "each item is a whole number")
	wantError(t, settings.SetText("count", ""), "a whole number")
	wantError(t, settings.SetText("on", "true"), `the nearest is "inner.on"`)
}

func TestReadFileStopsAtItsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("1234"), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(path, 4); string(data) != "1234" || err != nil {
		t.Errorf("got %q, %v", data, err)
	}
	_, err := ReadFile(path, 3)
	wantError(t, err, "larger than the limit of 3 B")
}
