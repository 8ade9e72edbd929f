package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"graderd/internal/admission"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/rounds"
	"graderd/internal/web"
	"graderd/metering"
	"graderd/queue"
	"graderd/store"
)

// A command that has a route is a client of the API. Without a URL, the API's handler runs in the command's own process, on the database.

// remoteFlags point a command at a daemon's HTTP API.
func remoteFlags(command *cobra.Command, c *client.Client) {
	command.Flags().StringVar(&c.URL, "url", "", "the grader's `URL` (default $GRADERD_URL, or else this host's daemon)")
	command.Flags().StringVar(&c.Token, "token", "", "your `TOKEN` (default $GRADERD_TOKEN, which other users cannot see)")
	command.PreRunE = func(*cobra.Command, []string) error {
		if c.URL = cmp.Or(c.URL, os.Getenv("GRADERD_URL")); c.URL == "" && c.Token != "" {
			return errors.New("--token needs the grader's address, in --url or GRADERD_URL")
		}
		c.Token = cmp.Or(c.Token, os.Getenv("GRADERD_TOKEN"))
		return nil
	}
}

type apiAction func(ctx context.Context, api client.Client, args []string) error

// apiCommand is a command for anyone with a token.
func (a *app) apiCommand(use, short, example string, args cobra.PositionalArgs, action apiAction) *cobra.Command {
	var remote client.Client
	command := a.command(use, short, example, args, func(ctx context.Context, args []string) error {
		if remote.URL != "" {
			return action(ctx, remote, args)
		}
		return a.withStore(ctx, func(s *store.Store) error { return action(ctx, a.localAPI(s), args) })
	})
	remoteFlags(command, &remote)
	return command
}

// adminCommand is an apiCommand that prefers the database to GRADERD_URL, which a script may have set for a participant's token.
func (a *app) adminCommand(use, short, example string, args cobra.PositionalArgs, action apiAction) *cobra.Command {
	return a.eitherCommand(use, short, example, args, action, func(ctx context.Context, s *store.Store, args []string) error {
		return action(ctx, a.localAPI(s), args)
	})
}

// eitherCommand is an adminCommand that can do more where it has the database.
func (a *app) eitherCommand(use, short, example string, args cobra.PositionalArgs, there apiAction, here func(context.Context, *store.Store, []string) error) *cobra.Command {
	var remote client.Client
	var command *cobra.Command
	command = a.command(use, short, example, args, func(ctx context.Context, args []string) error {
		if a.goesRemote(command, remote) {
			return there(ctx, remote, args)
		}
		return a.withStore(ctx, func(s *store.Store) error { return here(ctx, s, args) })
	})
	remoteFlags(command, &remote)
	command.Flags().Lookup("url").Usage = "the grader's `URL` (default: the database, for root or with postgres.url set, or else $GRADERD_URL)"
	refuseEmpty(command.Flags(), "url")
	return command
}

func (a *app) goesRemote(command *cobra.Command, remote client.Client) bool {
	asked := command.Flags().Changed("url") || command.Flags().Changed("token")
	return remote.URL != "" && (asked || os.Geteuid() != 0 && a.config.Postgres.URL == "")
}

func (a *app) localAPI(s *store.Store) client.Client {
	quotas := admission.Quotas{Submissions: a.config.Serving.DailyQuota, Trials: a.config.Serving.DailyTrials}
	options := web.Options{
		Store: s, Intake: intake.Intake{Store: s, Quotas: quotas, TempDir: os.TempDir()}, Inbox: a.inbox,
		Config: a.config.HTTP, Log: a.log, BuiltIn: metering.BuiltIn(),
	}
	return client.Client{URL: "http://graderd", Local: web.Local(options, userName())}
}

// inbox connects only when it is asked, since few commands need NATS.
func (a *app) inbox(ctx context.Context) (messages []rounds.Message, err error) {
	err = a.withQueue(ctx, func(q *queue.Queue) error {
		messages, err = intake.Inbox(q)(ctx)
		return err
	})
	return messages, err
}

// An order is an admin's action with a route, and how to print its answer.
type order struct {
	act store.Act
	out format
}

func (o *order) register(command *cobra.Command) *cobra.Command {
	return audited(o.out.offerJSON(command), &o.act)
}

// send decodes the answer into a pointer, which may be nil. It prints the answer only as JSON.
func (o *order) send(ctx context.Context, api client.Client, path string, fields client.Fields, answer any) error {
	if fields == nil {
		fields = client.Fields{}
	}
	if fields["why"] = o.act.Why; answer == nil {
		answer = new(json.RawMessage)
	}
	if err := api.Post(ctx, path, nil, fields, answer); err != nil {
		return err
	}
	return o.out.print(answer, func(io.Writer) error { return nil })
}

// orderCommand is an order on one thing, with no flags of its own. Done is a format that takes the thing's name.
func (a *app) orderCommand(use, short, example, done string, route func(name string) (string, client.Fields)) *cobra.Command {
	var o order
	return o.register(a.adminCommand(use, short, example, cobra.ExactArgs(1), func(ctx context.Context, api client.Client, args []string) error {
		path, fields := route(args[0])
		err := o.send(ctx, api, path, fields, nil)
		if err == nil {
			say(done, args[0])
		}
		return err
	}))
}

// on is the route of a verb on one of a collection.
func on(collection, verb string) func(string) (string, client.Fields) {
	return func(name string) (string, client.Fields) { return client.Path(collection, name, verb), nil }
}

func viewOf(admin bool) url.Values {
	if admin {
		return url.Values{"view": {"admin"}}
	}
	return url.Values{}
}

// poll asks until it is done, and less often as time goes on. After a first answer it outlasts an outage.
func poll(ctx context.Context, api client.Client, ask func() (done bool, err error)) error {
	pause, longest := 250*time.Millisecond, 3*time.Second
	if api.Local != nil {
		pause, longest = pause/10, longest/10
	}
	for answered := false; ctx.Err() == nil; pause = min(2*pause, longest) {
		done, err := ask()
		passing := answered && (!contest.IsRefusal(err) || errors.Is(err, client.ErrTooManyRequests))
		if done || err != nil && !passing {
			return err
		}
		answered = true
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return ctx.Err()
}
