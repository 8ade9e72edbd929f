package main

// An unset shell variable leaves an empty value on a command line. That must not pass for
// one that was left out, where that means "now" or "everything".

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func noEmptyArgs(command *cobra.Command, args []string) error {
	if slices.ContainsFunc(args, blank) {
		return fmt.Errorf("an argument is empty; the usage is: %s", command.UseLine())
	}
	return nil
}

func refuseEmpty(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := flags.Lookup(name)
		flag.Value = nonEmpty{flag.Value}
		flag.DefValue = strings.TrimPrefix(flag.DefValue, "[]") // the help hides that only for pflag's own types
	}
}

type nonEmpty struct{ pflag.Value }

func (v nonEmpty) Set(text string) error {
	if blank(text) || v.Type() == "stringSlice" && slices.ContainsFunc(strings.Split(text, ","), blank) {
		return errors.New("a value is empty; give one, or leave the flag out")
	}
	return v.Value.Set(text)
}
