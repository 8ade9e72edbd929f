package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"graderd/internal/contest"
	"graderd/internal/host"
	"graderd/metering"
)

// homeFlags let a command do without the sandbox, and so without root. Nothing else turns it off.
type homeFlags struct {
	on     bool
	python string
}

func (f *homeFlags) register(command *cobra.Command, usage string) {
	command.Flags().BoolVar(&f.on, "no-sandbox", false, usage)
	command.Flags().StringVar(&f.python, "python", "", "with --no-sandbox, use this `PYTHON` (default: the rulebook's, or else the nearest on the PATH)")
}

func (a *app) withHome(ctx context.Context, f homeFlags, with contest.Software, cores int, action func(*host.Home) error) error {
	if !slices.Contains(metering.Versions(), with.Flopscope) {
		return contest.Refuse("--no-sandbox has flopscope %s, but not %s; try the entry with `graderd submit --trial`", strings.Join(metering.Versions(), ", "), with.Flopscope)
	}
	h, err := host.OpenHome(ctx, metering.Home{Python: f.python, Software: with, CacheDir: a.config.CacheDir, Say: func(text string) { say("%s", text) }}, cores)
	if err != nil {
		return err
	}
	defer h.Close()
	return action(h)
}
