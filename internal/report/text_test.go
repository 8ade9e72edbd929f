package report

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

func TestPlainShowsControlsAndKeepsText(t *testing.T) {
	for text, want := range map[string]string{
		"équipe 队 <b>\n\t'\\": "équipe 队 <b>\n\t'\\",
		"\x1b[2J\r\x00\x7f":   `\x1b[2J\r\x00\x7f`,
		"\u009b\u202e\u2028":  `\u009b\u202e\u2028`,
		"\x9b":                "\ufffd",
	} {
		if got := Plain(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestCellIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@a": "'@a", " \t=1": "' \t=1", "\r=1": `'\r=1`, "＝1": "'＝1", "team-a": "team-a", "": "", " ": " ",
	} {
		if got := Cell(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
	var out strings.Builder
	testbed.Must(t, CSV(&out, []any{-1, -0.5, new(1e-9), nil, (*float64)(nil), "-1", contest.Reason("=a")}))
	if out.String() != "\ufeff-1,-0.5,1e-09,,,'-1,'=a\n" {
		t.Errorf("got %s", &out)
	}
}

func TestJSONKeepsAnyTextWithoutARawControl(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		runes := []rune{random.Int32N(0x100), 0x2000 + random.Int32N(0x80), 0xe0000 + random.Int32N(0x80), random.Int32N(0xd800)}
		var out strings.Builder
		testbed.Must(t, JSON(&out, string(runes)))
		var back string
		testbed.Must(t, json.Unmarshal([]byte(out.String()), &back))
		if back != string(runes) || strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Fatalf("%q gave %q", runes, &out)
		}
	}
}

func TestUsersLinesCannotPassForTheReports(t *testing.T) {
	const forged = "x\nScore  0\x1b[2J"
	for _, run := range []contest.Run{
		{Results: []contest.Result{result(contest.Raised, 1, forged)}},
		{Failure: &contest.Failure{Reason: contest.ImportFailed, Message: forged, Traceback: forged, Output: forged}},
	} {
		var out strings.Builder
		testbed.Must(t, Local(testbed.Rules(), run).WriteText(&out))
		if text := out.String(); strings.Contains(text, "\nScore  0") || !strings.Contains(text, `  | Score  0\x1b[2J`) {
			t.Errorf("got:\n%s", text)
		}
	}
}
