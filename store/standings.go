package store

import (
	"context"
	"fmt"

	"graderd/internal/contest"
)

// SetStandings replaces a round's leaderboard by some gradings: one participant's line, or with an empty name all of it.
func (t Tx) SetStandings(ctx context.Context, round, participant string, gradings []int64) error {
	var b batch
	if participant == "" {
		b.add("DeleteStandings", args{"round": round})
	} else {
		b.add("DeleteStanding", args{"round": round, "participant": participant})
	}
	b.add("AddStandings", args{"gradings": gradings})
	return t.send(ctx, "SetStandings", &b)
}

// Standings returns a page of each participant's best grading, in the order of ranking.Compare.
func (s *Store) Standings(ctx context.Context, round string, page Page) (standings contest.Standings, err error) {
	err = s.Read(ctx, fmt.Sprintf("read the standings of round %.100q", round), func(q Queries) (err error) {
		if standings.Round, err = q.Round(ctx, round); err != nil {
			return err
		}
		if standings.Variances, err = values[float64](ctx, q, "Variances", args{"round": standings.Round}); err != nil {
			return err
		}
		if standings.Version, err = q.StandingsVersion(ctx, round); err != nil {
			return err
		}
		standings.Best, err = list[contest.Standing](ctx, q, "Standings", args{"round": round, "offset": page.Offset, "limit": page.Limit})
		return err
	})
	return standings, err
}

// StandingsVersion changes with any line of a round's leaderboard.
func (q Queries) StandingsVersion(ctx context.Context, round string) (string, error) {
	return value[string](ctx, q, "StandingsVersion", args{"round": round})
}

// A Line is one of a leaderboard, with its scores by MLP.
type Line struct {
	Grading int64
	Scores  []float64
}

// Lines reads a whole leaderboard and its version. It leaves out the scores of the gradings that the caller knows.
func (s *Store) Lines(ctx context.Context, round string, known []int64) (version string, lines []Line, err error) {
	err = s.Read(ctx, fmt.Sprintf("read the scores of round %.100q", round), func(q Queries) (err error) {
		if version, err = q.StandingsVersion(ctx, round); err != nil {
			return err
		}
		lines, err = list[Line](ctx, q, "Lines", args{"round": round, "known": append([]int64{}, known...)})
		return err
	})
	return version, lines, err
}

// A Publication is a folder of results that was written.
type Publication struct {
	Digest   string
	Content  string // a hash of all but what it Replaces
	Replaces string // a Digest, or empty
	Board    string // the version of the leaderboard, if that is known
}

// LastPublication is zero for a round that has none.
func (q Queries) LastPublication(ctx context.Context, round string) (Publication, error) {
	last, err := one[Publication](ctx, q, "LastPublication", args{"round": round})
	return last, ifNone(err, nil)
}

// AddPublication makes one the round's last.
func (t Tx) AddPublication(ctx context.Context, round string, p Publication) error {
	return exec(ctx, t, "AddPublication", args{"round": round, "digest": p.Digest, "content": p.Content, "replaces": p.Replaces, "board": p.Board})
}
