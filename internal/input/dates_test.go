package input_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"graderd/internal/input"
)

func TestADateIsReadInEverySpellingThatHasOneMeaning(t *testing.T) {
	for want, cells := range map[string][]string{
		"2026-09-01T00:00:00Z": {"2026-09-01", "1.9.2026", "1 September 2026", "01-Sep-26", "1/Sep/2026", "Sept. 1st, 2026", "Tuesday, September 1, 2026", "2026-Sep-01"},
		"2026-08-21T22:29:00Z": {
			"2026-08-21 22:29:00 UTC", "2026-08-21t23:29+01:00", "2026/8/22 0:29 +0200", "21 Aug 2026 22:29", "21-AUG-26 22:29:00", "21. August 2026, 22:29",
			"Aug 21, 2026, 10:29\u202fPM", "August 21st, 2026 at 10:29pm", "Fri, 21 Aug 2026 22:29:00 GMT",
		},
		"2026-08-21T22:29:33.123456Z": {"2026-08-21T22:29:33.123456789Z"},
		"may come first":              {"3/2/2026", "21/08/2026 22:29", "1/2/26"},
		"write 2026-03-01 12:00:00":   {"", "46083.5", "1 Sep", "Sep 2026", "31 Sep 2026", "1 Okt 2026", "01-02-2026", "1 Sep 2026 10:00 EST", "2026/9/1 25:00", "1 Sep 2026 10"},
	} {
		for _, cell := range cells {
			at, err := input.Date("when", cell)
			if got := fmt.Sprint(at.Format(time.RFC3339Nano), err); !strings.Contains(got, want) {
				t.Errorf("%q: got %s, want %s", cell, got, want)
			}
		}
	}
}
