package main

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"graderd/internal/api"
	"graderd/internal/contest"
)

func isArg(f api.Field) bool { return f.In == api.InPath || f.Tag.Get("cli") == "arg" }

func argsOf(request any) []api.Field {
	return slices.DeleteFunc(api.Fields(request), func(f api.Field) bool { return !isArg(f) })
}

// requestArgs counts the arguments of a request. A list, which must come last, takes any number.
func requestArgs(request any) cobra.PositionalArgs {
	fields, least := argsOf(request), 0
	for _, f := range fields {
		if f.Kind() == reflect.Slice {
			return cobra.MinimumNArgs(least)
		}
		if f.Required() {
			least++
		}
	}
	if least == len(fields) {
		return cobra.ExactArgs(least)
	}
	return cobra.RangeArgs(least, len(fields))
}

func readArgs(request any, args []string) error {
	fields := argsOf(request)
	for i, arg := range args {
		f := fields[min(i, len(fields)-1)]
		if err := f.Parse("the "+f.Key, arg); err != nil {
			return err
		}
	}
	return nil
}

// placeholder finds the word of a field's doc that stands for its value in the help.
var placeholder = regexp.MustCompile(`\b(N|[A-Z]{2,})\b`)

// requestFlags gives a command a flag for each of a request's fields that is no argument.
func requestFlags(command *cobra.Command, request any) {
	for _, f := range api.Fields(request) {
		if isArg(f) || f.In == api.InForm || f.Tag.Get("cli") == "-" {
			continue
		}
		name, help := strings.ReplaceAll(f.Key, "_", "-"), f.Tag.Get("doc")
		if word := placeholder.FindStringIndex(help); word != nil && f.Kind() != reflect.Bool {
			help = help[:word[0]] + "`" + help[word[0]:word[1]] + "`" + help[word[1]:]
		}
		flag := command.Flags().VarPF(fieldFlag{f, "--" + name}, name, "", help)
		if f.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
		if f.Key == "why" { // with the database at hand, it may be left out
			continue
		}
		refuseEmpty(command.Flags(), name)
		if f.Required() {
			require(command, name)
		}
	}
}

type fieldFlag struct {
	field api.Field
	name  string
}

func (f fieldFlag) Set(text string) error { return f.field.Parse(f.name, text) }

func (fieldFlag) String() string { return "" }

func (f fieldFlag) Type() string {
	if f.field.Kind() == reflect.Slice {
		return "stringSlice"
	}
	return f.field.Kind().String()
}

// adminFlag asks for the admins' view.
func adminFlag(command *cobra.Command, viewer *api.Viewer, help string) *cobra.Command {
	command.Flags().BoolFunc("admin", help, func(text string) error {
		admin, err := strconv.ParseBool(text)
		*viewer = api.ViewFor(admin)
		return err
	})
	return command
}

// plainFlagError rewords what pflag says of a bad value, which names Go's functions.
func plainFlagError(_ *cobra.Command, err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	advice := invalid.Unwrap()
	if contest.IsRefusal(advice) {
		return advice
	}
	if number, ok := errors.AsType[*strconv.NumError](advice); ok {
		switch {
		case errors.Is(number, strconv.ErrRange):
			advice = errors.New("that is too large")
		case number.Func == "ParseBool":
			advice = errors.New("it must be true or false")
		case number.Func == "ParseFloat":
			advice = errors.New("it must be a number")
		case number.Func == "ParseUint":
			advice = errors.New("it must be a whole number, and not negative")
		default:
			advice = errors.New("it must be a whole number")
		}
	}
	return fmt.Errorf("--%s is %.40q; %w", invalid.GetFlag().Name, invalid.GetValue(), advice)
}
