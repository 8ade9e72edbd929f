package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) imageCommand() *cobra.Command {
	return group("image", "Manage the runtime image",
		a.command("build", "Build the runtime image, unless this host has a sound one", "graderd image build", cobra.NoArgs,
			func(ctx context.Context, _ []string) error { return a.ensureImage(ctx) }))
}
