package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"graderd/internal/api"
	"graderd/internal/client"
	"graderd/internal/contest"
	"graderd/internal/input"
	"graderd/internal/people"
	"graderd/internal/report"
)

func (a *app) tokenRosterCommand() *cobra.Command {
	var (
		request api.RosterRequest
		output  string
		out     format
	)
	spec := usage(api.IssueRoster.Endpoint, "roster FILE.csv", "graderd token roster teams.csv --output tokens.csv")
	command := a.clientCommand(spec, cobra.ExactArgs(1), func(ctx context.Context, grader client.Client, args []string) error {
		roster, err := input.ReadFile(args[0], people.MaxRosterBytes)
		if err != nil {
			return contest.Refuse("%w", err)
		}
		request.CSV = bytes.NewReader(roster)
		var file *os.File
		if output != "" {
			if file, err = openTokenFile(output); err != nil {
				return contest.Refuse("--output: %w", err)
			}
			defer file.Close()
		}
		issued, err := client.Call(ctx, grader, api.IssueRoster, request)
		if err != nil {
			return err
		}
		defer tell(api.IssueRoster.Outcome(&request, issued))
		tokens := report.NewTokens(issued.Tokens)
		if file == nil {
			return out.print(issued, tokens.WriteCSV)
		}
		if err := appendTokens(file, tokens); err != nil {
			return errors.Join(fmt.Errorf("the tokens are on stdout, since they could not be saved: %w", err), tokens.WriteCSV(os.Stdout))
		}
		return out.print(issued, func(io.Writer) error { return nil })
	})
	requestFlags(command, &request)
	command.Flags().StringVar(&output, "output", "", "add the new tokens to this CSV `FILE`, which keeps those that it has (default: print them)")
	refuseEmpty(command.Flags(), "output")
	return out.offerJSON(command)
}

// openTokenFile makes sure of the file before any secret exists. It gives a new one its header, and ends an old one's last line.
func openTokenFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := prepareTokenFile(file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func prepareTokenFile(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return report.NewTokens{}.WriteCSV(file)
	}
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(bytes.TrimPrefix(old, []byte("\ufeff")), []byte(report.TokensHeader)) {
		return fmt.Errorf("%s does not begin with %s, so the tokens would not fit in; name another file", file.Name(), report.TokensHeader)
	}
	if !bytes.HasSuffix(old, []byte("\n")) {
		_, err = file.WriteString("\n")
	}
	return err
}

func appendTokens(file *os.File, tokens report.NewTokens) error {
	var sheet bytes.Buffer
	if err := tokens.WriteCSV(&sheet); err != nil {
		return err
	}
	_, rows, _ := bytes.Cut(sheet.Bytes(), []byte("\n"))
	if _, err := file.Write(rows); err != nil {
		return err
	}
	return file.Sync()
}
