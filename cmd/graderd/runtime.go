package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/doctor"
	"graderd/internal/host"
	"graderd/internal/runtimes"
	"graderd/internal/sharing"
	"graderd/metering"
	"graderd/store"
)

func (a *app) runtimeCommand() *cobra.Command {
	return group("runtime", "Add and list versions of flopscope", a.runtimeAddCommand(), a.runtimeListCommand())
}

func (a *app) runtimeFolder() runtimes.Folder { return runtimes.FolderIn(a.config.StateDir) }

// localVersions are those that this host can run without a daemon.
func (a *app) localVersions() []string {
	return runtimes.Versions(runtimes.Merge(metering.BuiltIn(), a.runtimeFolder().List()))
}

// sharedVersions are those that a round may name. The database first gets any that only this host has.
func (a *app) sharedVersions(ctx context.Context, s *store.Store, act store.Act) ([]string, error) {
	added, err := s.Runtimes(ctx)
	if err == nil {
		err = sharing.Offer(ctx, s, a.runtimeFolder(), act, runtimes.Versions(added))
	}
	return runtimes.Versions(runtimes.Merge(metering.BuiltIn(), added, a.runtimeFolder().List())), err
}

func (a *app) runtimeListCommand() *cobra.Command {
	var out format
	var remote client.Client
	var command *cobra.Command
	command = a.command("list", "List the versions of flopscope that a rulebook may name", "graderd runtime list", cobra.NoArgs,
		func(ctx context.Context, _ []string) (err error) {
			var known []contest.Runtime
			if command.Flags().Changed("url") {
				known, err = client.List(ctx, remote, api.ListRuntimes, api.Page{}, api.Everything)
			} else {
				err = a.withStoreIfAny(ctx, func(s *store.Store) (err error) { known, err = s.Runtimes(ctx); return err })
				known = runtimes.Merge(metering.BuiltIn(), known, a.runtimeFolder().List())
			}
			if err != nil {
				return err
			}
			return printList(out, known, "FLOPSCOPE\tADDED", func(r contest.Runtime) []any {
				if r.BuiltIn {
					return []any{r.Version, "built in"}
				}
				return []any{r.Version, moment(r.AddedAt)}
			})
		})
	remoteFlags(command, &remote)
	command.Flags().Lookup("url").Usage = "ask the grader at this `URL`"
	return out.offerJSON(command)
}

func (a *app) runtimeAddCommand() *cobra.Command {
	var (
		out format
		act store.Act
	)
	return audited(out.offerJSON(a.command("add VERSION", "Fetch a version of flopscope, prove it, and let rulebooks name it", "graderd runtime add 0.12.4", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			if err := runtimes.CheckVersion(args[0]); err != nil {
				return err
			}
			share := func(s *store.Store) error { return sharing.Runtimes(ctx, s, a.runtimeFolder(), act) }
			var added provenRuntime
			err := a.withHost(ctx, func(h *host.Host) (err error) {
				if err = a.withStoreIfAny(ctx, share); err == nil {
					added, err = a.prove(ctx, h, args[0])
				}
				return err
			})
			if err == nil {
				err = a.withStoreIfAny(ctx, share)
			}
			if err != nil {
				return err
			}
			return out.print(added, added.writeText)
		})), &act)
}

type provenRuntime struct {
	contest.Runtime
	doctor.Proof
}

// prove puts a new version in the runtimes folder once it has passed. One that is known is proved again, and not fetched.
func (a *app) prove(ctx context.Context, h *host.Host, version string) (p provenRuntime, err error) {
	known := runtimes.Merge(metering.BuiltIn(), a.runtimeFolder().List())
	versions := runtimes.Versions(known)
	var archive []byte
	if i := slices.Index(versions, version); i >= 0 {
		p.Runtime, err = known[i], h.ProvideTo(h.Environment, version)
	} else if p.Runtime, archive, err = h.Fetch(ctx, version); err == nil {
		err = h.Provide(version, func() ([]byte, error) { return archive, nil })
	}
	previous := runtimes.Previous(versions, version)
	if err == nil {
		err = h.ProvideTo(h.Environment, previous)
	}
	if err != nil {
		return p, err
	}
	say("Proving flopscope %s. This takes about half a minute.", version)
	if p.Proof, err = doctor.Prove(ctx, h, version, previous); err != nil || archive == nil {
		return p, err
	}
	p.PriceOnce = p.NotPricedOnce == ""
	return p, a.runtimeFolder().Put(p.Runtime, archive)
}

func (p provenRuntime) writeText(w io.Writer) error {
	if p.NotPricedOnce != "" {
		say("WARNING: flopscope %s will price every operation, which is slower: %s", p.Version, p.NotPricedOnce)
	}
	_, err := fmt.Fprintf(w, "A rulebook may name flopscope %s: %d guards hold, and %d calls bill as on its own server.\n\n%s\n\n",
		p.Version, p.Guards, p.Calls, strings.Join(p.Wheels, "\n"))
	if err != nil || len(p.Changes) == 0 {
		_, err = fmt.Fprintf(w, "None of those calls has another price than in %s.\n", p.Previous)
		return err
	}
	return writeTable(w, p.Changes, fmt.Sprintf("CALL ON 8 x 8\tFLOPS IN %s\tIN %s", p.Previous, p.Version), func(c doctor.PriceChange) []any { return []any{c.Call, c.Old, c.New} })
}
