package web

import (
	"io"

	"graderd/internal/api"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rulebook"
)

var everything = api.Page{Limit: api.Everything}

func (c *call) round(name string, viewer api.Viewer) (report.Round, error) {
	return api.GetRound.Call(c.ctx, c.caller(), api.RoundRequest{RoundName: api.RoundName{Round: name}, Viewer: viewer})
}

func (c *call) allRounds() ([]report.Round, error) {
	all, err := api.ListRounds.Call(c.ctx, c.caller(), api.RoundsRequest{Page: everything})
	return all.Items, err
}

func (c *call) rulesFile() error {
	round, err := c.round(c.r.PathValue("name"), api.Viewer{})
	if err != nil {
		return err
	}
	return c.download("rules.toml", "application/toml", func(w io.Writer) error { return rulebook.Write(w, round.Rules) })
}

type leaderboardPage struct {
	api.Leaderboard
	Plot      intervalPlot
	Quota     *int
	AdminView bool
}

func (c *call) leaderboardPage() (leaderboardPage, error) {
	board, err := ask(c, api.GetLeaderboard, api.LeaderboardRequest{})
	if err != nil {
		return leaderboardPage{}, err
	}
	board.Round, err = c.round(board.Round.Name, api.Viewer{}) // with its amendments
	quota := c.Intake.Quotas.Limit(board.Round.Settings, false, contest.FromParticipant)
	return leaderboardPage{board, newIntervalPlot(board.Leaderboard), quota, c.adminView()}, err
}

func (c *call) leaderboardCSV() error {
	board, err := ask(c, api.GetLeaderboard, api.LeaderboardRequest{Page: everything})
	if err != nil {
		return err
	}
	return c.download(board.Round.Name+".csv", csvType, board.WriteCSV)
}
