package api

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/space"
	"graderd/internal/standing"
)

// A DropRequest picks the submissions whose files are to go.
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

var _ = declare(Spec{
	Route:   "POST /rounds/{name}/archives/drop",
	Summary: "Delete the archives of a finished round's old submissions, but for those that may yet be ranked or reviewed",
	Command: "archives drop ROUND",
	Example: "graderd archives drop phase1 --before 2026-03-01",
	Forms:   onManagePage("drop-archives"),
}, func(ctx context.Context, c *Caller, r DropRequest) (space.Dropped, error) {
	return space.DropArchives(ctx, c.Store, c.act(r.Why), r.Round, *r.Before)
}).then(func(_ DropRequest, d space.Dropped) Outcome {
	return said("Dropped %s, which frees %s. Kept %d that may yet be ranked or reviewed.", english.Plural(d.Archives, "archive", ""), humanize.IBytes(uint64(d.Bytes)), d.Kept)
})

// GetStorage shows what takes the space.
var GetStorage = declare(Spec{
	Route:   "GET /storage",
	Summary: "Show what takes the space, in each round and in each place",
}, func(ctx context.Context, c *Caller, _ struct{}) (space.Usage, error) {
	return space.Measure(ctx, c.Store)
})
