package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/dispatch"
	"graderd/internal/shards"
	"graderd/store"
)

func (a *app) queueCommand() *cobra.Command {
	var out format
	spec := usage(api.GetQueue.Endpoint, "queue", "graderd queue")
	return out.offerJSON(a.clientCommand(spec, cobra.NoArgs, func(ctx context.Context, grader client.Client, _ []string) error {
		queue, err := client.Call(ctx, grader, api.GetQueue, struct{}{})
		if err != nil {
			return err
		}
		shown := struct {
			dispatch.Overview
			shards.Fleet
		}{queue.Overview, queue.Fleet}
		return out.print(shown, func(w io.Writer) error { return writeOverview(w, queue) })
	}))
}

func writeOverview(w io.Writer, o api.Queue) error {
	fmt.Fprintf(w, "Gradings: %d running, %d queued, %d parked.\n", o.RunningGradings, o.QueuedGradings, o.ParkedGradings)
	if o.OldestWaiting > 0 {
		fmt.Fprintf(w, "The oldest live submission has waited %.0f s.\n", o.OldestWaiting)
	}
	if o.HostsWanted > 0 {
		fmt.Fprintf(w, "The backlog is about %v of one core. Hosts: %d at work, %d wanted. Idle cores: %d.\n", time.Duration(o.Seconds)*time.Second, o.LiveHosts, o.HostsWanted, o.FreeSlots)
	}
	for _, section := range []struct {
		title string
		items []dispatch.Item
	}{{"RUNNING", o.Running}, {"WAITING", o.Waiting}, {"PARKED", o.Parked}, {"FLAGGED", o.Flagged}, {"NOT AT AICROWD", o.Updates}} {
		if len(section.items) == 0 {
			continue
		}
		fmt.Fprintln(w)
		err := writeTable(w, section.items, section.title+"\tPARTICIPANT\tROUND\tMLPS\tSINCE\tNOTE", func(i dispatch.Item) []any {
			round := i.Round
			if i.Rescore != nil {
				round += fmt.Sprintf(" (re-score %d)", *i.Rescore)
			}
			return []any{i.Submission, i.Participant, round, i.MLPs, moment(i.Since), i.Note}
		})
		if err != nil {
			return err
		}
		if len(section.items) == dispatch.OverviewRows {
			fmt.Fprintf(w, "These are the first %d.\n", dispatch.OverviewRows)
		}
	}
	if len(o.Flagged) > 0 {
		fmt.Fprintln(w, "\n`graderd review list` has every flag, leaders first.")
	}
	return nil
}

func (a *app) retryCommand() *cobra.Command {
	var (
		request api.RetryRequest
		all     bool
		out     format
	)
	spec := usage(api.Retry.Endpoint, "retry {ID | --all}", `graderd retry 1234 --why "the disk is replaced"`+"\ngraderd retry --all")
	command := a.requestCommand(spec, &request, func(ctx context.Context, grader client.Client) error {
		if all == (request.Submission != "") {
			return contest.Refuse("give either a submission's id or --all")
		}
		return perform(ctx, grader, out, api.Retry.Endpoint, &request)
	})
	command.Flags().BoolVar(&all, "all", false, "resume everything that is parked")
	return out.offerJSON(command)
}

func (a *app) attemptsCommand() *cobra.Command {
	var out format
	var lookup store.Lookup
	command := a.storeCommand("attempts ID", "List every attempt at a submission's shards; --json adds the discarded runs", "graderd attempts 1234", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			lookup.Submission, lookup.Unapplied = args[0], true
			record, err := s.Record(ctx, lookup)
			if err != nil {
				return err
			}
			attempts, err := s.Attempts(ctx, record.Grading.ID)
			if err != nil {
				return err
			}
			return printList(out, attempts, "FIRST MLP\tATTEMPT\tHOST\tSTARTED\tENDING\tNOTE", func(a contest.Attempt) []any {
				note := a.Cause
				if note == "" && a.Detail != nil && len(a.Detail.Discarded) > 0 {
					note = "run again after " + a.Detail.Discarded[0].Disturbance
				}
				return []any{a.FirstMLP, a.Number, a.Host, moment(a.StartedAt), a.Ending, note}
			})
		})
	command.Flags().StringVar(&lookup.Round, "round", "", "the `ROUND` (default: the one that it was sent to)")
	command.Flags().Int64Var(&lookup.Grading, "grading", 0, "the grading's `NUMBER` (default: the current one)")
	return out.offerJSON(command)
}
