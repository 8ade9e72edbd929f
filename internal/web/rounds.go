package web

import (
	"io"
	"math"

	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/store"
)

func (c *call) allRounds() ([]report.Round, error) {
	rounds, err := c.Store.Rounds(c.ctx)
	views := make([]report.Round, len(rounds))
	for i, round := range rounds {
		views[i] = report.NewRound(round)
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
	round, err := c.Store.Round(c.ctx, c.r.PathValue("name"))
	if err != nil {
		return report.Round{}, err
	}
	view := report.NewRound(round)
	amendments, err := c.Store.Amendments(c.ctx, round.Name)
	view.Amendments = report.Amendments(amendments)
	return view, err
}

type leaderboard struct {
	report.Leaderboard
	paging
}

func (c *call) standings(page store.Page) (report.Leaderboard, error) {
	standings, err := c.Store.Standings(c.ctx, c.r.PathValue("name"), page)
	if err != nil {
		return report.Leaderboard{}, err
	}
	return report.NewLeaderboard(standings), nil
}

func (c *call) leaderboard() (board leaderboard, err error) {
	entries, err := paged(c, func(page store.Page) (_ []report.Entry, err error) {
		board.Leaderboard, err = c.standings(page)
		return board.Entries, err
	})
	board.Entries, board.paging = entries.Items, entries.paging
	return board, err
}

type leaderboardPage struct {
	leaderboard
	Plot intervalPlot
}

func (c *call) leaderboardPage() (leaderboardPage, error) {
	board, err := c.leaderboard()
	if err == nil {
		board.Round, err = c.round()
	}
	return leaderboardPage{board, newIntervalPlot(board.Leaderboard)}, err
}

func (c *call) leaderboardCSV() error {
	board, err := c.standings(store.Page{Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	return c.download(board.Round.Name+".csv", csvType, board.WriteCSV)
}

func (c *call) rulesFile() error {
	round, err := c.round()
	if err != nil {
		return err
	}
	return c.download("rules.toml", "application/toml", func(w io.Writer) error { return rulebook.Write(w, round.Rules) })
}
