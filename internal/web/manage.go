package web

import (
	"cmp"
	"encoding/json"
	"strconv"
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
	RulesText      string
	Predictions    contest.Predictions
	Check          rounds.Report
	Unchecked      bool
	Quota          *int // of a participant's token; nil for any number
	OpenAmendments []contest.Rescore
	Separations    []rounds.Separation
	Source         string // the round from which a final was last filled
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
	p.Quota = c.Intake.Quotas.Limit(p.Settings, false, contest.FromParticipant)
	// The check needs NATS, and an admin must be able to close or hide a round while that is down.
	p.Check, err = api.CheckRound.Call(c.ctx, c.caller(), api.RoundName{Round: p.Name})
	if err != nil {
		c.Log.Error("could not check a round", zap.String("round", p.Name), zap.Error(err))
		p.Check, p.Unchecked = rounds.Report{}, true
	}
	rescores, err := api.ListRescores.Call(c.ctx, c.caller(), api.Page{Limit: api.MaxPageSize})
	if err != nil {
		return p, err
	}
	for _, r := range rescores.Items {
		switch {
		case r.To != p.Name:
		case r.Amendment && r.State == contest.RescoreOpen:
			p.OpenAmendments = append(p.OpenAmendments, r)
		case r.From != p.Name:
			p.Source = cmp.Or(p.Source, r.From)
		}
	}
	if p.Final {
		separations, err := api.GetSeparations.Call(c.ctx, c.caller(), api.SeparationRequest{RoundName: api.RoundName{Round: p.Name}})
		if err != nil {
			return p, err
		}
		p.Separations = separations.Items
	}
	p.Predictions, err = c.Store.Predictions(c.ctx, p.Name)
	return p, err
}

// Numbers gives those of the public MLPs or the sealed ones, as reports show them and as an amendment drops them.
func (p managePage) Numbers(sealed bool) string {
	var runs []string
	for numbers := p.Definition.Positions(sealed); len(numbers) > 0; {
		length := 1
		for length < len(numbers) && numbers[length] == numbers[0]+length {
			length++
		}
		run := strconv.Itoa(numbers[0])
		if length > 1 {
			run += "-" + strconv.Itoa(numbers[length-1])
		}
		runs, numbers = append(runs, run), numbers[length:]
	}
	return "MLP " + strings.Join(runs, ", ")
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
