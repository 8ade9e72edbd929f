package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"graderd/metering"
)

// release is set by the Makefile.
var release string

func version() string {
	info, _ := debug.ReadBuildInfo() // every module build has it
	return cmp.Or(release, info.Main.Version)
}

func (a *app) versionCommand() *cobra.Command {
	return a.command("version", "Print the versions of graderd and of its flopscopes", "graderd version", cobra.NoArgs,
		func(context.Context, []string) error {
			_, err := fmt.Printf("graderd %s %s/%s\nflopscope %s\nimage %s\n",
				version(), runtime.GOOS, runtime.GOARCH, strings.Join(a.localVersions(), ", "), metering.Recipe().ID())
			return err
		})
}
