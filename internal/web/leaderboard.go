package web

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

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
	scores  map[int64][]float64 // by grading
	report.Ranges
}

func (k *knownRanges) of(ctx context.Context, s *store.Store, standings contest.Standings) (report.Ranges, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	round := standings.Round
	before := k.byRound[round.Name]
	if before.version == standings.Version {
		return before.Ranges, nil
	}
	version, lines, err := s.Lines(ctx, round.Name, slices.Collect(maps.Keys(before.scores)))
	if err != nil {
		return nil, err
	}
	if version != standings.Version {
		version = "" // it has changed again, and maybe the round with it
	}
	now := versionedRanges{version: version, scores: map[int64][]float64{}}
	var gradings []int64
	var counted [][]float64
	for _, line := range lines {
		scores := slices.Concat(line.Scores, before.scores[line.Grading])
		if now.scores[line.Grading] = scores; len(scores) >= round.Ranked() {
			gradings, counted = append(gradings, line.Grading), append(counted, scores[:round.Ranked()])
		}
	}
	now.Ranges = report.NewRanges(gradings, counted)
	k.byRound[round.Name] = now
	return now.Ranges, nil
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
	Quota     *int
	AdminView bool
}

func (c *call) leaderboardPage() (p leaderboardPage, err error) {
	if p.leaderboard, err = c.leaderboard(); err == nil {
		p.Round, err = c.roundFor(report.Participant)
	}
	p.Plot, p.Quota, p.AdminView = newIntervalPlot(p.Leaderboard), c.Intake.Quotas.Limit(p.Round.Settings, false, contest.FromParticipant), c.adminView()
	return p, err
}

func (c *call) leaderboardCSV() error {
	board, err := c.standings(store.Page{Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	return c.download(board.Round.Name+".csv", csvType, board.WriteCSV)
}
