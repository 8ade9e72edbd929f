package contest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestSpansCoverASuiteAndNeverMixPublicAndSealed(t *testing.T) {
	if got, want := Spans(3, 3, 2), []Span{{0, 2, false}, {2, 1, false}, {3, 2, true}, {5, 1, true}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for n := range 7 * 7 * 7 {
		public, sealed, size := n%7, n/7%7, n/49+1
		next := 0
		for _, s := range Spans(public, sealed, size) {
			last := s.First + s.Count - 1
			if s.First != next || s.Count < 1 || s.Count > size || s.Sealed != (s.First >= public) || s.Sealed != (last >= public) {
				t.Fatalf("Spans(%d, %d, %d) has %+v", public, sealed, size, s)
			}
			next = last + 1
		}
		if next != public+sealed {
			t.Fatalf("Spans(%d, %d, %d) ends at %d", public, sealed, size, next)
		}
	}
}

func TestNoLimitIsNullInJSON(t *testing.T) {
	for limit, text := range map[Limit]string{Limit(math.Inf(1)): "null", 0.4: "0.4"} {
		var got Rulebook
		data, err := json.Marshal(Rulebook{ResidualLimit: limit})
		if err := errors.Join(err, json.Unmarshal(data, &got)); err != nil || got.ResidualLimit != limit ||
			!bytes.Contains(data, []byte(`"residual_wall_time_limit_s":`+text)) {
			t.Errorf("%v became %s and then %v, %v", limit, data, got.ResidualLimit, err)
		}
	}
}

func TestLongestResidualIsTheTightestOfThreeLimits(t *testing.T) {
	none := Limit(math.Inf(1))
	for want, rules := range map[float64]Rulebook{
		0.4:  {ResidualLimit: 0.4, WallLimit: 120, FLOPBudget: 1},
		2.72: {ResidualLimit: none, WallLimit: 60, FLOPBudget: 272e9, Lambda: 1e11},
		60:   {ResidualLimit: none, WallLimit: 60, FLOPBudget: 272e9, Lambda: 1},
	} {
		if got := rules.LongestResidual(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestIDsAndRoundNamesAreSafeInSubjectsAndPaths(t *testing.T) {
	longest := strings.Repeat("a", longestName)
	for text, want := range map[string][2]bool{
		"7": {true, true}, "Team_a-1": {true, true}, longest: {true, true}, "v1.2": {false, true},
		"": {}, longest + "a": {}, "-a": {}, "..": {}, "a/b": {}, "a b": {}, "a*": {}, "a>": {}, "a\n": {}, "a\x00": {}, "é": {},
	} {
		for i, err := range []error{CheckID("id", text), CheckRoundName(text)} {
			if (err == nil) != want[i] || IsRefusal(err) == want[i] {
				t.Errorf("check %d of %q: got %v", i, text, err)
			}
		}
	}
}

func TestPersonNameHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"\u00e9quipe": "\u00e9quipe", " e\u0301quipe\r\n": "\u00e9quipe", "队 <b>": "队 <b>",
		strings.Repeat("e\u0301", longestName): strings.Repeat("\u00e9", longestName),
		"":                                     "", " ": "", "a\nb": "", "a\x00": "", "\x1b[0m": "", "caf\xe9": "", strings.Repeat("a", longestName+1): "",
	} {
		if got, err := PersonName(text); got != want || IsRefusal(err) != (want == "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestCleanTextReplacesOnlyWhatPostgresRefuses(t *testing.T) {
	if got := CleanText("é\n\x00\x1b🙂" + "队"[:2]); got != "é\n\ufffd\x1b🙂\ufffd" {
		t.Errorf("got %q", got)
	}
}

func TestRefusalSurvivesWrappingAndKeepsItsCause(t *testing.T) {
	err := fmt.Errorf("outer: %w", Refuse("inner: %w", io.EOF))
	if !IsRefusal(err) || !errors.Is(err, io.EOF) || err.Error() != "outer: inner: EOF" || IsRefusal(io.EOF) || IsRefusal(nil) {
		t.Errorf("got %v", err)
	}
}

func TestFloatsAreLittleEndian(t *testing.T) {
	values, data := []float32{1, -2}, []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0}
	if !bytes.Equal(FloatBytes(values), data) || !slices.Equal(Floats(data), values) {
		t.Errorf("got %x and %v", FloatBytes(values), Floats(data))
	}
}

func TestNamespaceSumsItsOperations(t *testing.T) {
	var got Namespace
	for _, name := range []string{"add", "matmul", "add"} {
		got.Add(name, Operation{1, 2, 3, 4})
	}
	if want := (Namespace{3, 6, 9, 12, map[string]Operation{"add": {2, 4, 6, 8}, "matmul": {1, 2, 3, 4}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
