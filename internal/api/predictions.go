package api

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/standing"
)

// A DropRequest picks the predictions to cut down.
type DropRequest struct {
	RoundName
	Before *time.Time `json:"before" nullable:"false" doc:"only of those submitted before this TIME"`
	Reason
}

// RoundPredictions counts some of a round's stored predictions.
type RoundPredictions struct {
	Round string `json:"round"`
	contest.Predictions
}

var _ = declare(Spec{
	Route:   "POST /rounds/{name}/predictions/drop",
	Summary: "Cut the predictions of a round's old submissions down to what publishing needs, but for leaders and nominees",
	Command: "predictions drop ROUND",
	Example: "graderd predictions drop phase2 --before 2026-03-01",
	Forms:   onManagePage("predictions/drop"),
}, func(ctx context.Context, c *Caller, r DropRequest) (RoundPredictions, error) {
	dropped, err := standing.DropPredictions(ctx, c.Store, c.act(r.Why), r.Round, *r.Before)
	return RoundPredictions{r.Round, dropped}, err
}).then(func(_ DropRequest, dropped RoundPredictions) Outcome {
	return said("Dropped %s, of %s.", english.Plural(int(dropped.Count), "prediction", ""), humanize.IBytes(uint64(dropped.Bytes)))
})
