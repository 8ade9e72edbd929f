// Package space says what takes a contest's storage, and frees what is no longer needed.
package space

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/store"
)

// A Usage is what a contest stores.
type Usage struct {
	contest.Places
	Rounds []contest.RoundSpace `json:"rounds"`
}

// Measure reads every stored file's size.
func Measure(ctx context.Context, s *store.Store) (u Usage, err error) {
	if u.Places, err = s.SpaceOfPlaces(ctx); err != nil {
		return u, err
	}
	if u.Rounds, err = s.SpaceOfRounds(ctx); err != nil {
		return u, err
	}
	for i, round := range u.Rounds {
		predictions, err := s.Predictions(ctx, round.Round)
		if err != nil {
			return u, err
		}
		u.Rounds[i].Predictions = contest.Amount(predictions)
	}
	return u, nil
}

// WriteText writes it for a terminal.
func (u Usage) WriteText(w io.Writer) error {
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	fmt.Fprintf(w, "The database takes %s, of which %s are archives and predictions.\n", size(u.DatabaseBytes), size(u.FilesInDatabaseBytes))
	if u.Bucket != nil {
		fmt.Fprintf(w, "The bucket %s holds %s.\n", *u.Bucket, size(u.BucketBytes))
	}
	rows := [][]any{{"ROUND", "ARCHIVES", "SIZE", "PREDICTIONS", "SIZE", "WEIGHTS", "SIZE"}}
	for _, r := range u.Rounds {
		rows = append(rows, []any{r.Round, r.Archives.Count, size(r.Archives.Bytes), r.Predictions.Count, size(r.Predictions.Bytes), r.Weights.Count, size(r.Weights.Bytes)})
	}
	fmt.Fprintln(w)
	return report.Table(w, rows...)
}
