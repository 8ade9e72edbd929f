package api

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"graderd/internal/contest"
	"graderd/internal/shards"
)

// ListHosts lists those that were seen in the last week.
var ListHosts = declare(Spec{
	Route:   "GET /hosts",
	Summary: "List the hosts with their speeds, and why any takes no work",
}, func(ctx context.Context, c *Caller, page Page) (List[contest.HostState], error) {
	hosts, err := c.Store.Hosts(ctx)
	return pageOf(page, hosts), err
})

// A HostRequest names a host.
type HostRequest struct {
	Host string `json:"host" cli:"arg" doc:"its name"`
	Reason
}

// A DrainRequest names a host that is to take no more work.
type DrainRequest struct {
	HostRequest
	UntilRestart bool `json:"until_restart,omitzero" doc:"let it take work again when its daemon next starts"`
}

// Drain lets a host run dry.
var Drain = declare(Spec{
	Route:   "POST /hosts/drain",
	Summary: "Let a host finish its shards and take no more, so that stopping it loses no work",
	Details: "It may be stopped once GET /hosts shows it with no running shard.",
	Forms:   []Form{{"/admin/hosts/drain", queuePage}},
}, func(ctx context.Context, c *Caller, r DrainRequest) (contest.HostState, error) {
	return shards.Drain(ctx, c.Store, c.act(r.Why), r.Host, r.UntilRestart)
}).then(func(_ DrainRequest, h contest.HostState) Outcome {
	if h.Drained() {
		return said("Host %s is drained, and may be stopped.", h.Name)
	}
	return said("Host %s takes no more work, and has %s to finish.", h.Name, english.Plural(h.Running, "shard", ""))
})

var _ = declare(Spec{
	Route:   "POST /hosts/resume",
	Summary: "Let a drained host take work again",
	Command: "hosts resume NAME",
	Example: "graderd hosts resume grader-7",
	Forms:   []Form{{"/admin/hosts/resume", queuePage}},
}, func(ctx context.Context, c *Caller, r HostRequest) (contest.HostState, error) {
	return shards.Undrain(ctx, c.Store, c.act(r.Why), r.Host)
}).then(func(_ HostRequest, h contest.HostState) Outcome {
	return said("Host %s may take work again. Its status is: %s.", h.Name, h.Status())
})
