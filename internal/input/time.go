package input

import (
	"time"

	"graderd/internal/contest"
)

// Time reads a day, a time with its zone, or "now". No text gives no time. The name is for the message.
func Time(name, text string) (*time.Time, error) {
	if text == "" {
		return nil, nil
	}
	if text == "now" {
		return new(time.Now().Truncate(time.Microsecond)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02 15:04:05Z07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return &t, nil
		}
	}
	return nil, contest.Refuse("%s is %.60q; write a day such as 2026-03-01, which begins at 00:00 UTC, or a time with its zone, such as 2026-03-01T12:00:00+01:00", name, text)
}
