package api

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"graderd/internal/contest"
	"graderd/internal/input"
)

// A TimeChange that is given without a time removes one.
type TimeChange struct {
	given bool
	at    *time.Time
}

// MarshalJSON writes the time, or null.
func (t TimeChange) MarshalJSON() ([]byte, error) { return json.Marshal(t.at) }

// UnmarshalJSON reads the same.
func (t *TimeChange) UnmarshalJSON(data []byte) error {
	text := "none"
	if err := json.Unmarshal(data, &text); err != nil {
		return errors.New("a time must be text, or null for none")
	}
	return t.UnmarshalText([]byte(text))
}

// UnmarshalText reads a flag or a form's field.
func (t *TimeChange) UnmarshalText(text []byte) error {
	*t = TimeChange{given: true}
	if string(text) == "none" {
		return nil
	}
	at, err := input.Time("it", string(text))
	if err != nil || at == nil {
		return errors.New(`write a day such as 2026-03-01, a time with its zone such as 2026-03-01T12:00:00+01:00, "now" or "none"`)
	}
	t.at = new(at.Truncate(time.Microsecond)) // as PostgreSQL keeps it
	return contest.CheckTime("it", *at)
}

// Schema describes its JSON.
func (TimeChange) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

// unlessAsShown undoes a form's rounding of a time to the minute.
func unlessAsShown(edited, shown *time.Time) *time.Time {
	if edited != nil && shown != nil && edited.Equal(shown.Truncate(time.Minute)) {
		return shown
	}
	return edited
}

// IsTime reports whether the field takes one.
func (f Field) IsTime() bool {
	return f.Type == reflect.TypeFor[*time.Time]() || f.Type == reflect.TypeFor[TimeChange]()
}
