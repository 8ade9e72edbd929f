package web

import (
	"context"
	"math"
	"sync"

	"graderd/internal/admission"
	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// knownRanges keeps each round's ranges of ranks until its leaderboard changes, since even one page of them needs every team's scores.
type knownRanges struct {
	mu      sync.Mutex // held while they are drawn, so that many readers wait for one drawing
	byRound map[string]versionedRanges
}

type versionedRanges struct {
	version string
	report.Ranges
}

func (k *knownRanges) of(ctx context.Context, s *store.Store, standings contest.Standings) (report.Ranges, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	name := standings.Round.Name
	if k.byRound[name].version != standings.Version {
		version, gradings, scores, err := s.Scores(ctx, name)
		if err != nil {
			return nil, err
		}
		if k.byRound == nil {
			k.byRound = map[string]versionedRanges{}
		}
		k.byRound[name] = versionedRanges{version, report.NewRanges(gradings, scores)}
	}
	return k.byRound[name].Ranges, nil
}

type leaderboard struct {
	report.Leaderboard
	paging
}

func (c *call) standings(page store.Page) (none report.Leaderboard, err error) {
	audience, err := c.audience()
	if err != nil {
		return none, err
	}
	round, err := c.findRound(c.r.PathValue("name"))
	if err != nil {
		return none, err
	}
	standings, err := c.Store.Standings(c.ctx, round.Name, page)
	if err != nil {
		return none, err
	}
	if page.Offset == 0 && len(standings.Best) < page.Limit {
		return report.NewLeaderboard(standings, audience), nil
	}
	ranges, err := c.ranges.of(c.ctx, c.Store, standings)
	return report.PageOfLeaderboard(standings, ranges, audience), err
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
	Plot      intervalPlot
	Quota     int
	AdminView bool
}

func (c *call) leaderboardPage() (p leaderboardPage, err error) {
	if p.leaderboard, err = c.leaderboard(); err == nil {
		p.Round, err = c.roundFor(report.Participant)
	}
	p.Plot, p.Quota, p.AdminView = newIntervalPlot(p.Leaderboard), admission.Quota(p.Round.Settings, c.Intake.Quota), c.adminView()
	return p, err
}

func (c *call) leaderboardCSV() error {
	board, err := c.standings(store.Page{Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	return c.download(board.Round.Name+".csv", csvType, board.WriteCSV)
}
