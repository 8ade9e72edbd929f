package dataset

import (
	"path/filepath"
	"testing"
)

func TestOpenRefusesBadMetadata(t *testing.T) {
	for fields, phrase := range map[string]string{
		`"schema_version": "2.4"`:             `schema_version is "2.4"`,
		`"is_partial": true`:                  "whest dataset merge",
		`"width": 0`:                          "width is 0",
		`"width": "3"`:                        "must be a whole number",
		`"depth": 5000`:                       "depth is 5000",
		`"width": 16384, "depth": 2`:          "limit is 1.0 GiB",
		`"n_mlps": null`:                      "n_mlps of split my-split is 0",
		`"split": "../up"`:                    `"../up" is not a split name`,
		`"splits": {}`:                        "splits is empty",
		`"seed_protocol": {"version": "5.0"}`: `version "5.0" is unknown`,
		`"splits": {"a": {"n_mlps": 1}}, "default_split": "b"`: `default_split is "b"`,
	} {
		t.Run(phrase, func(t *testing.T) {
			dir := fixture(t, "one-group")
			editMetadata(t, dir, fields)
			_, err := Open(t.Context(), dir, Options{})
			wantRefusal(t, err, filepath.Join(dir, metadataName), phrase)
		})
	}
}

func TestOpenRefusesWhatIsNotADataset(t *testing.T) {
	dir := fixture(t, "one-group")
	for _, source := range []string{"", t.TempDir(), filepath.Join(dir, "absent"), filepath.Join(dir, oneFile)} {
		_, err := Open(t.Context(), source, Options{})
		wantRefusal(t, err, "hf://OWNER/REPO@TAG")
	}
	writeFile(t, dir, metadataName, []byte("{\n\"width\": ,}"))
	_, err := Open(t.Context(), dir, Options{})
	wantRefusal(t, err, "line 2")
}

func TestOpenReadsMetadataAsEditorsSaveIt(t *testing.T) {
	dir := fixture(t, "one-group")
	editMetadata(t, dir, `"width": 3.0, "n_mlps": 5e0`)
	writeFile(t, dir, metadataName, append([]byte("\ufeff"), readFile(t, dir, metadataName)...))
	if d := open(t, dir, ""); d.Source != dir || d.Width != 3 || d.Depth != 2 || d.Splits[testSplit] != 5 || d.SeedProtocol != "2.0" {
		t.Errorf("got %+v", d)
	}
}

func TestSelectParsesSplitsAndRanges(t *testing.T) {
	dir := fixture(t, "one-group")
	const splits = `"splits": {"full": {"n_mlps": 100}, "my-split": {"n_mlps": 5}}`
	editMetadata(t, dir, splits)
	_, err := open(t, dir, "").Select("")
	wantRefusal(t, err, "no default split", "full, my-split")

	editMetadata(t, dir, `"default_split": "my-split"`)
	d := open(t, dir, "")
	for spec, want := range map[string]Range{
		"": everything, "full": {"full", 0, 100}, "full:7": {"full", 7, 1}, "full:50-99": {"full", 50, 50}, "my-split:0-4": everything,
	} {
		if got, err := d.Select(spec); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", spec, got, err, want)
		}
	}
	for spec, phrase := range map[string]string{
		"mini": `no split "mini"`, "full:100": "within 0-99", "full:0-100": "within 0-99",
		"full:": "not a range", "full:9-3": "not a range", "full:-1": "not a range", "full:1-2-3": "not a range",
		"full:0-99999999999999999999": "not a range",
	} {
		_, err := d.Select(spec)
		wantRefusal(t, err, phrase)
	}
}
