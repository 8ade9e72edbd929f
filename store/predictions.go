package store

import (
	"bytes"
	"context"
	"encoding/hex"
	"maps"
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
		widthOf := map[string]int{}
		for _, p := range some {
			sums, widths = append(sums, p.SHA256), append(widths, p.Width)
			widthOf[hex.EncodeToString(p.SHA256)] = p.Width
		}
		cut, err := one[contest.Predictions](ctx, s, "CutPredictions", args{"sums": sums, "widths": widths, "since": d.Since})
		if err != nil {
			return dropped, err
		}
		objects, err := s.cutInBucket(ctx, widthOf, d.Since)
		if err != nil {
			return dropped, err
		}
		dropped.Count += cut.Count + int64(len(objects))
		dropped.Bytes += cut.Bytes
		for _, o := range objects {
			dropped.Bytes += o.Size
		}
	}
	return dropped, nil
}

// cutInBucket takes the width of each prediction by its SHA-256, and returns those that it has replaced by their final layers.
func (s *Store) cutInBucket(ctx context.Context, widths map[string]int, since time.Time) ([]Object, error) {
	whole, err := list[Object](ctx, s, "PredictionObjects", args{"names": slices.Collect(maps.Keys(widths)), "final_layers": false})
	if err != nil {
		return nil, err
	}
	upload := func(ctx context.Context, o Object) (Upload, error) {
		data, err := s.fetch(ctx, o)
		if err != nil {
			return Upload{}, err
		}
		return s.uploadFinalLayer(ctx, o.Name, data[max(0, len(data)-4*widths[o.Name]):])
	}
	return s.replace(ctx, whole, upload, func(tx Tx, o Object) (int, error) {
		return affected(ctx, tx, "ReleasePrediction", args{"name": o.Name, "since": since})
	})
}

func (s *Store) uploadFinalLayer(ctx context.Context, prediction string, data []byte) (Upload, error) {
	return s.Upload(ctx, Object{Kind: FinalLayerFiles, Name: prediction, Checksum: hashOf(data), Size: int64(len(data))}, bytes.NewReader(data))
}

// fetchPredictions reads those that are in the bucket, and if asked the final layers of those that were dropped.
func (s *Store) fetchPredictions(ctx context.Context, sums []string, finalLayers bool) (map[string][]byte, error) {
	if len(sums) == 0 {
		return nil, nil
	}
	objects, err := list[Object](ctx, s, "PredictionObjects", args{"names": sums, "final_layers": finalLayers})
	if err != nil {
		return nil, err
	}
	contents, err := inParallel(ctx, objects, s.fetch)
	found := map[string][]byte{}
	for i, data := range contents {
		found[objects[i].Name] = data
	}
	return found, err
}

// LackingPredictions lists the submissions of those gradings that have no final layer stored for an MLP that passed.
func (q Queries) LackingPredictions(ctx context.Context, gradings []int64) ([]string, error) {
	return values[string](ctx, q, "LackingPredictions", args{"gradings": gradings})
}
