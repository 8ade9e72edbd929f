package input

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	dayAndClock = regexp.MustCompile(`^(.*?)(?:(?:T|,? | AT )(\d{1,2}:\d\d.*))?$`)
	// dayTrimmings match a weekday, and an ordinal's ending after its number.
	dayTrimmings = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? |(\d)(?:ST|ND|RD|TH)\b`)
	dayParts     = regexp.MustCompile(`\d+|[A-Z]+`)
)

// Date reads a cell with a day, and perhaps a time and a zone. Without a zone it is UTC.
// It takes only days that cannot be mistaken for their month.
func Date(column, cell string) (time.Time, error) {
	parts := dayAndClock.FindStringSubmatch(strings.Join(strings.Fields(strings.ToUpper(cell)), " "))
	day, isDay := readDay(parts[1])
	if moment, ok := atClock(day, parts[2]); isDay && ok {
		return moment.UTC().Truncate(time.Microsecond), nil // as PostgreSQL keeps it
	}
	if !isDay && strings.Contains(cell, "/") {
		return time.Time{}, fmt.Errorf("%s is %.40q, in which the day or the month may come first; format that column as 2026-03-01 12:00:00", column, cell)
	}
	return time.Time{}, fmt.Errorf("%s is %.40q; write 2026-03-01 12:00:00 for UTC, or 2026-03-01T12:00:00+01:00", column, cell)
}

func readDay(text string) (time.Time, bool) {
	if day, ok := parseAny(text, "2006-1-2", "2006/1/2", "2.1.2006"); ok {
		return day, true
	}
	words := dayParts.FindAllString(dayTrimmings.ReplaceAllString(text, "$1"), -1)
	if i := slices.Index(words, "SEPT"); i >= 0 {
		words[i] = "SEP"
	}
	return parseAny(strings.Join(words, " "), "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06", "2 January 06")
}

func atClock(day time.Time, text string) (time.Time, bool) {
	if text == "" {
		return day, true
	}
	for _, zone := range []string{"", "Z07:00", " UTC", " Z07:00", "Z0700", " Z0700", "Z07", " GMT"} {
		if t, ok := parseAny(text, "15:04:05"+zone, "15:04"+zone, "3:04:05 PM"+zone, "3:04 PM"+zone, "3:04PM"+zone); ok {
			return time.Date(day.Year(), day.Month(), day.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location()), true
		}
	}
	return time.Time{}, false
}

func parseAny(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		// In UTC, an offset stays as it is written, whatever the host's own zone is.
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
