package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
)

func (a *app) hostsCommand() *cobra.Command {
	command := tableCommand(a, api.ListHosts, api.Page{}, table[contest.HostState]{
		use: "hosts", example: "graderd hosts",
		header: "HOST\tVERSION\tCPU\tCORES\tMEMORY\tSPEED\tRUNNING\tSEEN\tSTATUS",
		row: func(h contest.HostState) []any {
			return []any{h.Name, h.Version, h.CPU, h.Cores, humanize.IBytes(uint64(h.Memory)), fmt.Sprintf("%.1f", h.Speed), h.Running, moment(h.SeenAt), h.Status()}
		},
	})
	command.AddCommand(a.drainCommand())
	return command
}

func (a *app) drainCommand() *cobra.Command {
	var (
		request    api.DrainRequest
		this, wait bool
		out        format
	)
	spec := usage(api.Drain.Endpoint, "drain {NAME | --this}", "graderd hosts drain grader-7 --wait\ngraderd hosts drain --this --until-restart --wait")
	command := a.clientCommand(spec, cobra.MaximumNArgs(1), func(ctx context.Context, grader client.Client, args []string) error {
		if this == (len(args) == 1) {
			return contest.Refuse("give either a host's name or --this")
		}
		request.Host = append(args, a.config.Name)[0]
		host, err := client.Call(ctx, grader, api.Drain, request)
		if err != nil {
			return err
		}
		tell(api.Drain.Outcome(&request, host))
		if wait && !host.Drained() {
			if host, err = awaitDrained(ctx, grader, host); err != nil {
				return err
			}
			tell(api.Drain.Outcome(&request, host))
		}
		return out.print(host, func(io.Writer) error { return nil })
	})
	requestFlags(command, &request)
	command.Flags().BoolVar(&this, "this", false, "drain the host that this machine's settings name")
	command.Flags().BoolVar(&wait, "wait", false, "wait until it runs no shard")
	return out.offerJSON(command)
}

func awaitDrained(ctx context.Context, grader client.Client, host contest.HostState) (contest.HostState, error) {
	err := poll(ctx, grader, func() (done bool, err error) {
		hosts, err := client.List(ctx, grader, api.ListHosts, api.Page{}, api.Everything)
		if at := slices.IndexFunc(hosts, func(h contest.HostState) bool { return h.Name == host.Name }); at >= 0 {
			host = hosts[at]
		}
		if !host.Draining {
			return true, contest.Refuse("host %s was resumed meanwhile, so stopping it may lose work; drain it again", host.Name)
		}
		return host.Drained(), err
	})
	return host, err
}
