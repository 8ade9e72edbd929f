package web

import (
	"graderd/internal/report"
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
	return paged(c, func(page store.Page) ([]report.Round, error) {
		all, err := c.allRounds()
		return all[min(page.Offset, len(all)):], err
	})
}

func (c *call) round() (report.Round, error) {
	round, err := c.Store.Round(c.ctx, c.r.PathValue("name"))
	return report.NewRound(round), err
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
