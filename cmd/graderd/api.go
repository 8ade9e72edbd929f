package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"graderd/internal/admission"
	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/intake"
	"graderd/internal/rounds"
	"graderd/metering"
	"graderd/queue"
	"graderd/store"
)

// A command that has an operation calls it through a client: over HTTP, or without a URL in its own process, on the database.

// remoteFlags point a command at a daemon's HTTP API.
func remoteFlags(command *cobra.Command, c *client.Client) {
	command.Flags().StringVar(&c.URL, "url", "", "the grader's `URL` (default $GRADERD_URL, or else this host's daemon)")
	command.Flags().StringVar(&c.Token, "token", "", "your `TOKEN` (default $GRADERD_TOKEN, which other users cannot see)")
	command.PreRunE = func(*cobra.Command, []string) error {
		c.URL = cmp.Or(c.URL, os.Getenv("GRADERD_URL"))
		if c.URL == "" && c.Token != "" {
			return errors.New("--token needs the grader's address, in --url or GRADERD_URL")
		}
		c.Token = cmp.Or(c.Token, os.Getenv("GRADERD_TOKEN"))
		return nil
	}
}

// clientCommand is a command that calls the API. Unless it is for participants, it prefers the database to GRADERD_URL,
// which a script may have set for a participant's token.
func (a *app) clientCommand(spec api.Spec, args cobra.PositionalArgs, action func(context.Context, client.Client, []string) error) *cobra.Command {
	var remote client.Client
	var command *cobra.Command
	forParticipants := spec.Access == api.AnyToken
	command = a.command(spec.Command, spec.Summary, spec.Example, args, func(ctx context.Context, args []string) error {
		asked := command.Flags().Changed("url") || command.Flags().Changed("token")
		hasDatabase := os.Geteuid() == 0 || a.config.Postgres.URL != ""
		if remote.URL != "" && (forParticipants || asked || !hasDatabase) {
			return action(ctx, remote, args)
		}
		return a.withStore(ctx, func(s *store.Store) error { return action(ctx, a.localClient(s), args) })
	})
	remoteFlags(command, &remote)
	if !forParticipants {
		command.Flags().Lookup("url").Usage = "the grader's `URL` (default: the database, for root or with postgres.url set, or else $GRADERD_URL)"
		refuseEmpty(command.Flags(), "url")
	}
	return command
}

func (a *app) localClient(s *store.Store) client.Client {
	quotas := admission.Quotas{Submissions: a.config.Serving.DailyQuota, Trials: a.config.Serving.DailyTrials}
	service := &api.Service{
		Store: s, Intake: intake.Intake{Store: s, Quotas: quotas, TempDir: os.TempDir()}, Inbox: a.inbox, BuiltIn: metering.BuiltIn(),
		PromisedWait: a.config.Serving.PromisedWait,
	}
	admin := contest.Token{Name: userName(), Role: contest.RoleAdmin}
	return client.Client{Local: &api.Caller{Service: service, Token: admin, Arrived: time.Now(), Local: true}}
}

// inbox connects only when it is asked, since few commands need NATS.
func (a *app) inbox(ctx context.Context) (messages []rounds.Message, err error) {
	err = a.withQueue(ctx, func(q *queue.Queue) error {
		messages, err = intake.Inbox(q)(ctx)
		return err
	})
	return messages, err
}

// usage gives the command of an operation whose declaration leaves that to us.
func usage(e *api.Endpoint, use, example string) api.Spec {
	spec := e.Spec
	spec.Command, spec.Example = use, example
	return spec
}

// requestCommand is a clientCommand whose arguments and flags fill in a request, given as a pointer.
func (a *app) requestCommand(spec api.Spec, request any, action func(context.Context, client.Client) error) *cobra.Command {
	command := a.clientCommand(spec, requestArgs(request), func(ctx context.Context, grader client.Client, _ []string) error {
		return action(ctx, grader)
	})
	requestFlags(command, request)
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := readArgs(request, args); err != nil {
			return err
		}
		return run(command, args)
	}
	return command
}

// addDeclaredCommands adds those that the operations declare, each in its group.
func (a *app) addDeclaredCommands(root *cobra.Command) {
	for _, e := range api.All {
		if e.Command == "" {
			continue
		}
		var out format
		spec, request := e.Spec, e.NewRequest()
		groupName, rest, _ := strings.Cut(spec.Command, " ")
		grouped := rest != "" && unicode.IsLower(rune(rest[0]))
		if grouped {
			spec.Command = rest
		}
		command := out.offerJSON(a.requestCommand(spec, request, func(ctx context.Context, grader client.Client) error {
			return perform(ctx, grader, out, e, request)
		}))
		switch parent, _, _ := root.Find([]string{groupName}); {
		case !grouped:
			root.AddCommand(command)
		case parent == root:
			root.AddCommand(group(groupName, "The "+groupName+" commands", command))
		default:
			parent.AddCommand(command)
		}
	}
}

// perform calls an operation and says its outcome. It prints the answer only as JSON.
func perform(ctx context.Context, grader client.Client, out format, e *api.Endpoint, request any) error {
	answer, err := grader.Invoke(ctx, e, request)
	if err != nil {
		return err
	}
	tell(e.Outcome(request, answer))
	return out.print(answer, func(io.Writer) error { return nil })
}

func tell(outcome api.Outcome) {
	warn(outcome.Warnings)
	say("%s", outcome.Text)
}

// showCommand prints an operation's answer.
func showCommand[Request any, Answer interface{ WriteText(io.Writer) error }](a *app, op api.Operation[Request, Answer], request *Request, use, example string) *cobra.Command {
	var out format
	return out.offerJSON(a.requestCommand(usage(op.Endpoint, use, example), request, func(ctx context.Context, grader client.Client) error {
		answer, err := client.Call(ctx, grader, op, *request)
		if err != nil {
			return err
		}
		return out.print(answer, answer.WriteText)
	}))
}

// A table is a command that prints a list.
type table[T any] struct {
	use, example string
	limit        uint32 // the default of --limit; without one, the list is whole
	header       string // with a tab between columns
	row          func(T) []any
	// csv, if set, writes the list for --csv. That is whole unless --limit is given.
	csv func([]T, io.Writer) error
}

func tableCommand[Request, T any, P client.Paged[Request]](a *app, op api.Operation[Request, api.List[T]], request Request, t table[T]) *cobra.Command {
	var out format
	limit := uint32(api.Everything)
	var command *cobra.Command
	command = a.requestCommand(usage(op.Endpoint, t.use, t.example), &request, func(ctx context.Context, grader client.Client) error {
		if out.csv && !command.Flags().Changed("limit") {
			limit = api.Everything
		}
		items, err := client.List[Request, T, P](ctx, grader, op, request, int(min(limit, api.Everything)))
		if err != nil {
			return err
		}
		if out.csv {
			return t.csv(items, os.Stdout)
		}
		return printList(out, items, t.header, t.row)
	})
	if t.limit > 0 {
		command.Flags().Uint32Var(&limit, "limit", t.limit, "list at most `N`")
	}
	if t.csv != nil {
		return out.offerCSV(command)
	}
	return out.offerJSON(command)
}

// numberedPage is the page that --page names.
func numberedPage(number uint16) api.Page {
	return api.Page{Offset: (max(1, int(number)) - 1) * api.DefaultPageSize, Limit: api.DefaultPageSize}
}

func sayIfMore(paging api.Paging) {
	if paging.Next != nil {
		say("\nThere is more: add --page %d.", *paging.Next/api.DefaultPageSize+1)
	}
}

// poll asks until it is done, and less often as time goes on or if asking is slow. After a first answer it outlasts an outage.
func poll(ctx context.Context, grader client.Client, ask func() (done bool, err error)) error {
	pause, longest := 250*time.Millisecond, 3*time.Second
	if grader.Local != nil {
		pause, longest = pause/10, longest/10
	}
	for answered, outage := false, false; ctx.Err() == nil; pause = min(2*pause, longest) {
		began := time.Now()
		done, err := ask()
		passing := answered && (!contest.IsRefusal(err) || errors.Is(err, client.ErrTooManyRequests))
		if done || err != nil && !passing {
			return err
		}
		if err != nil && !outage && ctx.Err() == nil {
			say("Still waiting, though the grader does not answer: %s", err)
		}
		answered, outage = true, err != nil
		select {
		case <-ctx.Done():
		case <-time.After(max(pause, min(time.Since(began), 10*longest))):
		}
	}
	return ctx.Err()
}
