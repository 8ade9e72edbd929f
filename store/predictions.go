package store

import (
	"context"
	"slices"
	"time"

	"graderd/internal/contest"
)

// Predictions counts those that a round's gradings use.
func (s *Store) Predictions(ctx context.Context, round string) (contest.Predictions, error) {
	return one[contest.Predictions](ctx, s, "CountPredictions", args{"round": round})
}

// A Drop picks the predictions that only some of a round's submissions have, and that no run has returned since a time.
type Drop struct {
	Round      string
	SentBefore time.Time
	Except     []string
	Since      time.Time
}

// DropPredictions cuts them down to their final layers.
func (s *Store) DropPredictions(ctx context.Context, d Drop) (dropped contest.Predictions, err error) {
	type unwanted struct {
		SHA256 []byte
		Width  int
	}
	all, err := list[unwanted](ctx, s, "UnwantedPredictions", args{"round": d.Round, "sent_before": d.SentBefore, "except": d.Except})
	if err != nil {
		return dropped, err
	}
	for some := range slices.Chunk(all, 200) { // so that no commit of a shard waits long for a row
		var sums [][]byte
		var widths []int
		for _, p := range some {
			sums, widths = append(sums, p.SHA256), append(widths, p.Width)
		}
		cut, err := one[contest.Predictions](ctx, s, "CutPredictions", args{"sums": sums, "widths": widths, "since": d.Since})
		if err != nil {
			return dropped, err
		}
		dropped.Count += cut.Count
		dropped.Bytes += cut.Bytes
	}
	return dropped, nil
}

// LackingPredictions lists the submissions of those gradings that have no final layer stored for an MLP that passed.
func (q Queries) LackingPredictions(ctx context.Context, gradings []int64) ([]string, error) {
	return values[string](ctx, q, "LackingPredictions", args{"gradings": gradings})
}
