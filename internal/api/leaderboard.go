package api

import (
	"context"
	"maps"
	"slices"
	"sync"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// A LeaderboardRequest asks for a round's leaderboard.
type LeaderboardRequest struct {
	RoundName
	Viewer
	Page
}

// A Leaderboard is a page of one.
type Leaderboard struct {
	report.Leaderboard
	Paging
}

// GetLeaderboard ranks a round.
var GetLeaderboard = declare(Spec{
	Route:   "GET /rounds/{name}/leaderboard",
	Access:  Anyone,
	Summary: "Rank each participant's best submission, as participants see it",
}, func(ctx context.Context, c *Caller, r LeaderboardRequest) (Leaderboard, error) {
	audience, err := c.audience(r.Viewer)
	if err != nil {
		return Leaderboard{}, err
	}
	round, err := c.findRound(ctx, r.Round)
	if err != nil {
		return Leaderboard{}, err
	}
	board, err := c.leaderboard(ctx, round, r.lookAhead(), audience)
	if err != nil {
		return Leaderboard{}, err
	}
	entries := listOf(r.Page, board.Entries)
	board.Entries = entries.Items
	return Leaderboard{board, entries.Paging}, nil
})

// leaderboard reads all of a final whose ties were broken or decided, since the scores alone then do not give a page.
func (s *Service) leaderboard(ctx context.Context, round contest.Round, page store.Page, audience report.Audience) (board report.Leaderboard, err error) {
	if len(round.Ties)+len(contest.TieBreaks(round.Extensions)) > 0 {
		standings, err := s.Store.Standings(ctx, round.Name, store.Page{Limit: Everything})
		if err != nil {
			return board, err
		}
		board = report.NewLeaderboard(standings, audience)
		board.Entries = board.Entries[min(page.Offset, len(board.Entries)):]
		return board, nil
	}
	standings, err := s.Store.Standings(ctx, round.Name, page)
	if err != nil {
		return board, err
	}
	ranges, err := s.ranges.of(ctx, s.Store, standings)
	return report.PageOfLeaderboard(standings, ranges, audience), err
}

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
	if k.byRound == nil {
		k.byRound = map[string]versionedRanges{}
	}
	k.byRound[round.Name] = now
	return now.Ranges, nil
}
