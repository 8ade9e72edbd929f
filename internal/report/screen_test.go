package report

import "testing"

func TestOutputShowsAsATerminalLeavesIt(t *testing.T) {
	for output, want := range map[string]string{
		" 10%|#  |\r 50%|## |\r100%|###|\ndone\n":    "100%|###|\ndone\n",
		"long line\rshort":                           "shortline",
		"long line\r\x1b[Kshort":                     "short",
		"\x1b[1;31mréd\x1b[0m\r\nnext":               "réd\nnext",
		"outer 0\ninner 9\x1b[A\router 1\n\n":        "outer 1\ninner 9\n",
		"a|\b/\b-\x1b]0;title\a\x1b[?25l":            "a-",
		"\x1b[99999999999999999999A\x1b[9999Ga\x1bz": "a\x1bz",
	} {
		if got := Screen(output); got != want {
			t.Errorf("%q shows as %q, want %q", output, got, want)
		}
	}
}
