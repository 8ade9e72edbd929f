package api

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/runtimes"
	"graderd/internal/shards"
	"graderd/internal/standing"
)

const queuePage = "/admin/queue"

// A Queue is the work in hand, and the hosts that do it.
type Queue struct {
	dispatch.Overview
	shards.Fleet
	Hosts []contest.HostState `json:"hosts"`
}

// GetQueue shows the queue.
var GetQueue = declare(Spec{
	Route:   "GET /queue",
	Summary: "Show what runs where, and what waits and why",
	Details: "Each list stops at 100 rows.",
}, func(ctx context.Context, c *Caller, _ struct{}) (Queue, error) {
	overview, err := shards.Overview(ctx, c.Store)
	if err != nil {
		return Queue{}, err
	}
	fleet, err := shards.MeasureFleet(ctx, c.Store, c.PromisedWait)
	if err != nil {
		return Queue{}, err
	}
	hosts, err := c.Store.Hosts(ctx)
	return Queue{overview, fleet, hosts}, err
})

// A RetryRequest names what to resume.
type RetryRequest struct {
	Submission string `json:"submission,omitzero" cli:"arg" doc:"without one, all that is parked is resumed"`
	Reason
}

// Resumed counts what a retry did.
type Resumed struct {
	Count int `json:"resumed" doc:"shards, and updates to AIcrowd"`
}

// Retry resumes what is parked.
var Retry = declare(Spec{
	Route:   "POST /queue/retry",
	Summary: "Resume a submission's parked grading, and its parked updates to AIcrowd",
	Forms:   []Form{{"/admin/queue/retry", queuePage}},
}, func(ctx context.Context, c *Caller, r RetryRequest) (Resumed, error) {
	count, err := shards.Retry(ctx, c.Store, c.act(r.Why), r.Submission)
	return Resumed{count}, err
}).then(func(_ RetryRequest, r Resumed) Outcome {
	return said("Resumed %s.", english.Plural(r.Count, "parked shard or update", "parked shards and updates"))
})

// A CancelRequest names what to end.
type CancelRequest struct {
	Submission string `json:"submission" cli:"arg"`
	Only       string `json:"only,omitzero" enum:"gradings,updates" doc:"cancel only this PART: its gradings, or its updates that AIcrowd has not taken"`
	Rescore    int64  `json:"rescore,omitzero" doc:"cancel only its grading in the re-score with this NUMBER"`
	Reason
}

type cancelled struct {
	Submission string `json:"cancelled"`
}

var _ = declare(Spec{
	Route:   "POST /queue/cancel",
	Summary: "End a submission's unfinished gradings, kill their workers, and drop its parked updates to AIcrowd",
	Command: "cancel ID",
	Example: `graderd cancel 1234 --why "it holds the hosts up"` + "\ngraderd cancel 1234 --only updates",
	Forms:   []Form{{"/admin/queue/cancel", queuePage}},
}, func(ctx context.Context, c *Caller, r CancelRequest) (_ cancelled, err error) {
	act := c.act(r.Why)
	switch {
	case r.Only == "updates" && r.Rescore != 0:
		err = contest.Refuse("updates belong to no re-score; leave the re-score out")
	case r.Only == "updates":
		err = standing.CancelUpdates(ctx, c.Store, act, r.Submission)
	case r.Rescore != 0:
		err = standing.CancelInRescore(ctx, c.Store, act, r.Submission, r.Rescore)
	case r.Only == "gradings":
		err = standing.CancelGradings(ctx, c.Store, act, r.Submission)
	default:
		err = standing.Cancel(ctx, c.Store, act, r.Submission)
	}
	return cancelled{r.Submission}, err
}).then(func(r CancelRequest, _ cancelled) Outcome {
	switch {
	case r.Rescore != 0:
		return said("The grading of submission %s in re-score %d is cancelled.", r.Submission, r.Rescore)
	case r.Only != "":
		return said("The unfinished %s of submission %s are cancelled.", r.Only, r.Submission)
	}
	return said("What was unfinished of submission %s is cancelled.", r.Submission)
})

// ListRuntimes lists the versions of flopscope.
var ListRuntimes = declare(Spec{
	Route:   "GET /runtimes",
	Summary: "List the versions of flopscope that a rulebook may name",
}, func(ctx context.Context, c *Caller, page Page) (List[contest.Runtime], error) {
	all, err := c.runtimes(ctx)
	return pageOf(page, all), err
})

func (s *Service) runtimes(ctx context.Context) ([]contest.Runtime, error) {
	added, err := s.Store.Runtimes(ctx)
	return runtimes.Merge(s.BuiltIn, added), err
}
