package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"graderd/internal/testbed"
)

var (
	// commandLine matches a call of graderd, up to a comment, a pipe or a redirection.
	commandLine = regexp.MustCompile(`(?m)^ *(?:\w+=\$\()?graderd ([^#|>\n]+)`)
	shellWord   = regexp.MustCompile(`"[^"]*"|\S+`)
	shellBlock  = regexp.MustCompile("(?s)```sh(?:ell)?\n(.*?)```")
)

// checkCalls parses each call of graderd in a text as the real command line would be, and counts them.
func checkCalls(t *testing.T, where, text string) int {
	calls := commandLine.FindAllStringSubmatch(text, -1)
	for _, call := range calls {
		command, rest, err := newRoot(&app{}).Find(shellWord.FindAllString(call[1], -1))
		if err == nil {
			err = command.ParseFlags(rest)
		}
		if err == nil {
			err = command.ValidateArgs(command.Flags().Args())
		}
		if err == nil {
			err = command.ValidateRequiredFlags()
		}
		if err != nil {
			t.Errorf("%s: %s: %v", where, call[0], err)
		}
	}
	return len(calls)
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if checkCalls(t, command.CommandPath(), command.Example) == 0 || !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for _, member := range command.Commands() {
			visit(member)
		}
	}
	visit(newRoot(&app{}))
}

func TestEveryCommandInTheDocsParses(t *testing.T) {
	pages, _ := filepath.Glob(testbed.Path("docs", "*.md"))
	calls := 0
	for _, page := range append(pages, testbed.Path("README.md")) {
		text, err := os.ReadFile(page)
		testbed.Must(t, err)
		for _, block := range shellBlock.FindAllSubmatch(text, -1) {
			calls += checkCalls(t, filepath.Base(page), string(block[1]))
		}
	}
	if calls == 0 {
		t.Error("found no command in the docs")
	}
}
