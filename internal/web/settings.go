package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"

	"graderd/internal/contest"
	"graderd/internal/rounds"
)

// settings are changes to a round's contest.Settings. One that is left out stays, and a quota of null is the hosts'.
type settings struct {
	Nominations *int            `json:"nominations"`
	DailyQuota  json.RawMessage `json:"daily_quota"`
	DailyTrials json.RawMessage `json:"daily_trials"`
	Hidden      *bool           `json:"hidden"`
}

func (given settings) apply(s contest.Settings) (_ contest.Settings, err error) {
	s.Nominations, s.Hidden = *cmp.Or(given.Nominations, &s.Nominations), *cmp.Or(given.Hidden, &s.Hidden)
	if s.DailyQuota, err = readQuota("daily_quota", given.DailyQuota, s.DailyQuota); err != nil {
		return s, err
	}
	s.DailyTrials, err = readQuota("daily_trials", given.DailyTrials, s.DailyTrials)
	return s, err
}

func readQuota(name string, given json.RawMessage, present *int) (quota *int, err error) {
	if given == nil {
		return present, nil
	}
	if json.Unmarshal(given, &quota) != nil {
		return nil, deny(http.StatusBadRequest, "%s must be a whole number, or null for the hosts' setting", name)
	}
	return quota, nil
}

// editSettings changes what was edited in the form, which also sends the settings that it was shown with.
func (c *call) editSettings(present contest.Settings) (contest.Settings, error) {
	edited, err := formSettings(c.field)
	if err != nil {
		return present, err
	}
	shown := present
	if text := c.field("shown"); text != "" {
		shown = contest.Settings{}
		if err := json.Unmarshal([]byte(text), &shown); err != nil {
			return present, unreadable(err)
		}
	}
	return rounds.Merge(shown, edited, present)
}

func formSettings(field func(string) string) (s contest.Settings, err error) {
	var nominations *int
	for name, number := range map[string]**int{"nominations": &nominations, "daily_quota": &s.DailyQuota, "daily_trials": &s.DailyTrials} {
		if field(name) == "" {
			continue
		}
		n, err := strconv.Atoi(field(name))
		if err != nil {
			return s, deny(http.StatusBadRequest, "%s is %.40q; it must be a whole number", name, field(name))
		}
		*number = &n
	}
	s.Nominations, s.Hidden = *cmp.Or(nominations, new(0)), field("hidden") != ""
	return s, nil
}
