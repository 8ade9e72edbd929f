package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
)

// SettingChanges are changes to a round's contest.Settings. One that is left out stays.
type SettingChanges struct {
	Nominations      *int        `json:"nominations,omitzero" doc:"once it is unsealed, rank only N nominated submissions of each participant; 0 ranks all"`
	DailyQuota       QuotaChange `json:"daily_quota,omitzero" doc:"allow each participant N submissions a day: 0 for any number, or \"hosts\" (null in JSON) for serving.daily_quota or else 50"`
	DailyTrials      QuotaChange `json:"daily_trials,omitzero" doc:"allow each participant N trials a day: 0 for none, or \"hosts\" (null in JSON) for serving.daily_trials"`
	Hidden           *bool       `json:"hidden,omitzero" doc:"show it to admins only"`
	Opens            TimeChange  `json:"opens,omitzero" doc:"take no submissions before this TIME; \"none\" (null in JSON) removes it"`
	NominationsClose TimeChange  `json:"nominations_close,omitzero" doc:"take nominations until this TIME; with \"none\" (null in JSON) they close with the round"`
}

// Apply returns the settings with the changes made.
func (c SettingChanges) Apply(s contest.Settings) contest.Settings {
	if c.Nominations != nil {
		s.Nominations = *c.Nominations
	}
	if c.DailyQuota.given {
		s.DailyQuota = c.DailyQuota.limit
	}
	if c.DailyTrials.given {
		s.DailyTrials = c.DailyTrials.limit
	}
	if c.Hidden != nil {
		s.Hidden = *c.Hidden
	}
	if c.Opens.given {
		s.OpensAt = c.Opens.at
	}
	if c.NominationsClose.given {
		s.NominationsCloseAt = c.NominationsClose.at
	}
	return s
}

// A QuotaChange that is given without a limit goes back to the hosts' setting.
type QuotaChange struct {
	given bool
	limit *int
}

// MarshalJSON writes the limit, or null.
func (q QuotaChange) MarshalJSON() ([]byte, error) { return json.Marshal(q.limit) }

// UnmarshalJSON reads the same.
func (q *QuotaChange) UnmarshalJSON(data []byte) error {
	*q = QuotaChange{given: true}
	if json.Unmarshal(data, &q.limit) != nil {
		return errors.New("a daily quota must be a whole number, or null for the hosts' setting")
	}
	return nil
}

// UnmarshalText reads a flag or a form's field.
func (q *QuotaChange) UnmarshalText(text []byte) error {
	*q = QuotaChange{given: true}
	if string(text) == "hosts" {
		return nil
	}
	limit, err := strconv.Atoi(string(text))
	if err != nil {
		return errors.New(`it must be a whole number, or "hosts" for the hosts' setting`)
	}
	q.limit = &limit
	return nil
}

// Schema describes its JSON.
func (QuotaChange) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeInteger, Nullable: true}
}

// A SettingsRequest changes a round's settings.
type SettingsRequest struct {
	RoundName
	Settings SettingChanges `json:"settings" doc:"one that is left out stays"`
	// Shown is the JSON of the settings that a form was shown with. Such a form sends them all, but for those that are blank or unticked.
	Shown string `form:"shown" json:"-"`
	Reason
}

// change changes what was asked for, or of a form what was edited.
func (r SettingsRequest) change(present contest.Settings) (contest.Settings, error) {
	if r.Shown == "" {
		return r.Settings.Apply(present), nil
	}
	var shown contest.Settings
	if err := json.Unmarshal([]byte(r.Shown), &shown); err != nil {
		return present, contest.Refuse("the form cannot be read; load its page again")
	}
	edited := r.Settings.Apply(contest.Settings{})
	edited.OpensAt, edited.NominationsCloseAt = unlessAsShown(edited.OpensAt, shown.OpensAt), unlessAsShown(edited.NominationsCloseAt, shown.NominationsCloseAt)
	return rounds.Merge(shown, edited, present)
}

var _ = declare(Spec{
	Route:   "POST /rounds/{name}/settings",
	Summary: "Change a round's opening, nominations or daily quotas, or who sees it",
	Command: "round set NAME",
	Example: "graderd round set phase2 --daily-quota 5 --hidden=false",
	Forms:   onManagePage("settings"),
}, func(ctx context.Context, c *Caller, r SettingsRequest) (report.Round, error) {
	if r.Settings == (SettingChanges{}) && r.Shown == "" {
		return report.Round{}, contest.Refuse("name a setting to change: the opening, the nominations or their close, the daily quota, the daily trials, or whether it is hidden")
	}
	if err := rounds.Set(ctx, c.Store, c.act(r.Why), r.Round, r.change); err != nil {
		return report.Round{}, err
	}
	round, err := c.Store.Round(ctx, r.Round)
	if err != nil {
		return report.Round{}, err
	}
	return c.changedRound(ctx, r.Round, rounds.ScheduleNotes(round))
}).then(func(_ SettingsRequest, round report.Round) Outcome {
	text := fmt.Sprintf("Round %s has its new settings.", round.Name)
	if round.DailyQuota != nil && *round.DailyQuota == 0 {
		text += " It takes any number of submissions a day."
	}
	return Outcome{Text: text, Warnings: round.Warnings}
})
