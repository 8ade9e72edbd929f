package web

import (
	"errors"
	"io"
	"net/http"
	"slices"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rounds"
	"graderd/internal/rulebook"
)

func (c *call) mayKnow(round contest.Round) bool { return c.isAdmin() || !round.Secret() }

// findRound answers alike for a round that is missing and one that the caller may not know of.
func (c *call) findRound(name string) (contest.Round, error) {
	round, err := c.Store.Round(c.ctx, name)
	if errors.Is(err, contest.ErrNotFound) || err == nil && !c.mayKnow(round) {
		return contest.Round{}, deny(http.StatusNotFound, "there is no round %.100q", name)
	}
	return round, err
}

func roundView(round contest.Round, audience report.Audience) report.Round {
	view := report.NewRound(round)
	if audience == report.Admin {
		view.Definition = &round
	}
	return view
}

func (c *call) allRounds() (views []report.Round, err error) {
	audience, err := c.audience()
	if err != nil {
		return nil, err
	}
	all, err := c.Store.Rounds(c.ctx)
	for _, round := range slices.DeleteFunc(all, func(r contest.Round) bool { return !c.mayKnow(r) }) {
		views = append(views, roundView(round, audience))
	}
	return views, err
}

func (c *call) rounds() (list[report.Round], error) {
	all, err := c.allRounds()
	if err != nil {
		return list[report.Round]{}, err
	}
	return paged(c, from(all))
}

func (c *call) round() (report.Round, error) {
	audience, err := c.audience()
	if err != nil {
		return report.Round{}, err
	}
	return c.roundFor(audience)
}

func (c *call) roundFor(audience report.Audience) (view report.Round, err error) {
	round, err := c.findRound(c.r.PathValue("name"))
	if err != nil {
		return view, err
	}
	view = roundView(round, audience)
	amendments, err := c.Store.Amendments(c.ctx, round.Name)
	if view.Amendments = report.Amendments(amendments); err != nil || audience != report.Admin {
		return view, err
	}
	view.Warnings, err = rounds.Warnings(c.ctx, c.Store.Queries, round.Name)
	return view, err
}

func (c *call) rulesFile() error {
	round, err := c.findRound(c.r.PathValue("name"))
	if err != nil {
		return err
	}
	return c.download("rules.toml", "application/toml", func(w io.Writer) error { return rulebook.Write(w, round.Rules) })
}
