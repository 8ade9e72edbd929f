package input_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"graderd/internal/input"
	"graderd/internal/testbed"
)

// numbered repeats a pattern, with another number each time.
func numbered(pattern string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, pattern, n)
	}
	return text.String()
}

type costly struct{ name, text, want string }

func wantCheapRefusals(t *testing.T, mebibytes uint64, read func([]byte) error, cases []costly) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			data := []byte(c.text)
			testbed.AllocatesAtMost(t, mebibytes, func() {
				if err := read(data); err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %.200v, want an error that says %q", err, c.want)
				}
			})
		})
	}
}

func TestCostlyTOMLIsRefusedCheaply(t *testing.T) {
	var settings struct {
		Cores []int `toml:"cores"`
	}
	read := func(data []byte) error {
		_, err := input.SettingsOf(&settings).ReadTOML(data)
		return err
	}
	wantCheapRefusals(t, 40, read, []costly{
		{"dotted key", strings.Repeat("a.", 30_000) + "a = 1", "longer than the limit of 200 bytes"},
		{"dotted table", "[" + strings.Repeat("a.", 30_000) + "a]", "longer than the limit of 200 bytes"},
		{"inline tables", strings.Repeat("a={", 9000) + strings.Repeat("}", 9000), "longer than the limit of 200 bytes"},
		{"tables under a long name", "[" + strings.Repeat("a", 30_000) + "]\n" + numbered("%d={}\n", 3000), "longer than the limit of 200 bytes"},
		{"nested arrays", "cores = " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000), "cores must be a list"},
		{"wrong items", "cores = [" + strings.Repeat("{},", 20_000) + "]", "cores must be a list"},
		{"long array", "cores = [" + strings.Repeat("1,", 500_000) + "]", "larger than the limit of 64 KiB"},
	})
}

func TestCostlyJSONIsRefusedCheaply(t *testing.T) {
	var document struct {
		Files  []struct{ Name, Hash string }
		Splits map[string]struct{}
		Count  input.Whole
	}
	wantCheapRefusals(t, 20, func(data []byte) error { return input.JSON(data, &document) }, []costly{
		{"list", `{"files": [` + strings.Repeat("{},", 1_000_000) + "{}]}", "more than 1000000 items"},
		{"object", `{"splits": {` + strings.Repeat(`"":{},`, 1_000_000) + `"":{}}}`, "more than 1000000 keys"},
		{"nesting", strings.Repeat("[", 1_000_000), "more than 100 deep"},
		{"number", `{"count": ` + strings.Repeat("1", 1_000_000) + "}", "must be a whole number"},
	})
}

func TestCostlySheetIsRefusedCheaply(t *testing.T) {
	read := func(data []byte) error {
		_, err := input.ReadSheet(data, []input.Column{{"id"}}, nil)
		return err
	}
	wantCheapRefusals(t, 100, read, []costly{
		{"rows", "id\n" + strings.Repeat("x\n", 1_000_000), "more than 100000 rows"},
		{"header", strings.Repeat(",", 4_000_000), "longer than the limit of 256 KiB"},
		{"cells", "id\n" + strings.Repeat(",", 4_000_000), "longer than the limit of 256 KiB"},
		{"cells over many lines", "id\n" + strings.Repeat("\"\n\",", 1_000_000), "longer than the limit of 256 KiB"},
		{"a spreadsheet's widest rows are read", "id\n" + strings.Repeat(strings.Repeat(",", 16_383)+"\n", 20) + "a,b", "line 22 has 2 cells"},
	})
}

func TestASheetMayHaveTheMostRows(t *testing.T) {
	sheet, err := input.ReadSheet([]byte("id\n"+numbered("%d\n", 100_000)), []input.Column{{"id"}}, nil)
	testbed.Must(t, err)
	if last := sheet.Rows[len(sheet.Rows)-1]; last.Line != 100_001 || last.Cells["id"] != "99999" {
		t.Errorf("the last row is %+v", last)
	}
}

func TestAFileOverItsLimitIsNotRead(t *testing.T) {
	path := testbed.File(t, "large", "")
	testbed.Must(t, os.Truncate(path, 65<<20))
	testbed.AllocatesAtMost(t, 1, func() {
		if _, err := input.ReadFile(path, 64<<20); err == nil {
			t.Error("it was read")
		}
	})
}

func TestJSONLimitsCountItemsAndKeysButNotText(t *testing.T) {
	limits := input.Limits{Items: 3, Keys: 3}
	for text, fits := range map[string]bool{
		`{"a": [1, 2, 3], "b": 4, "c": 5}`:      true,
		`["[,,,,::::", "\"[,,,,", "\\"]`:        true,
		`["\\", 2, 3, 4]`:                       false,
		`[[1], [2]]`:                            false,
		`{"a": {"b": 1}, "c": {"d": "[,,,,]"}}`: false,
	} {
		if err := limits.JSON([]byte(text), new(any)); (err == nil) != fits {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
