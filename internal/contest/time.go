package contest

import "time"

const firstYear, lastYear = 2000, 2999

// CheckTime refuses a time that can only be a slip, such as a spreadsheet's empty date. Some of those could be stored, but not read again.
func CheckTime(name string, t time.Time) error {
	if year := t.UTC().Year(); year < firstYear || year > lastYear {
		return Refuse("%s is in the year %d; it must be from %d to %d", name, year, firstYear, lastYear)
	}
	return nil
}

// Moment is a time as messages give it.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }
