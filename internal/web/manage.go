package web

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"go.uber.org/zap"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
)

// A managePage is a round as its admins see it.
type managePage struct {
	report.Round
	RulesText   string
	Predictions contest.Predictions
	Check       rounds.Report
	Unchecked   bool
	// What holds if the round has no quotas of its own.
	DefaultQuota, DefaultTrials int
}

func (c *call) managePage() (p managePage, err error) {
	p.Round, err = c.round(c.r.PathValue("name"), api.ViewFor(true))
	if err != nil {
		return p, err
	}
	var text strings.Builder
	if err := rulebook.Write(&text, p.Rules); err != nil {
		return p, err
	}
	p.RulesText = text.String()
	p.DefaultQuota, p.DefaultTrials = *c.Intake.Quotas.Limit(contest.Settings{}, false, contest.FromParticipant), c.Intake.Quotas.Trials
	// The check needs NATS, and an admin must be able to close or hide a round while that is down.
	p.Check, err = api.CheckRound.Call(c.ctx, c.caller(), api.RoundName{Round: p.Name})
	if err != nil {
		c.Log.Error("could not check a round", zap.String("round", p.Name), zap.Error(err))
		p.Check, p.Unchecked = rounds.Report{}, true
	}
	p.Predictions, err = c.Store.Predictions(c.ctx, p.Name)
	return p, err
}

// ShownSettings goes into the form, which sends it back.
func (p managePage) ShownSettings() (string, error) {
	text, err := json.Marshal(p.Settings)
	return string(text), err
}

// ShownDeadline is the same for the deadline.
func (p managePage) ShownDeadline() string {
	return cmp.Or(p.ClosesAt, &time.Time{}).Format(time.RFC3339Nano)
}

// Overlapping lists the finals that can only be unsealed together with this one.
func (p managePage) Overlapping() (finals []string) {
	for _, problem := range p.Check.Problems {
		if problem.Kind == rounds.SharedWithFinal {
			finals = append(finals, problem.Round)
		}
	}
	return finals
}
