package report

import (
	"fmt"
	"path"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
)

// reproduce gives the commands that run a round's public MLPs on a participant's own machine.
func reproduce(round contest.Round) []string {
	rules := round.Rules.Name
	if builtIn, ok := rulebook.Named(rules); !ok || builtIn != round.Rules {
		rules = "rules.toml"
	}
	dataset := round.Dataset
	if round.Sealed.Count+len(round.Sealed.Dropped) > 0 && round.Sealed.Dataset == "" && !round.Unsealed {
		dataset = "PUBLIC_DATASET" // this one holds sealed MLPs too, so its name is not told
	} else if !strings.HasPrefix(dataset, "hf://") {
		dataset = path.Base(dataset) // the rest is the organiser's own path
	}
	var commands []string
	for _, mlps := range round.Public.Ranges {
		commands = append(commands, fmt.Sprintf("sudo graderd grade submission.tar.gz --rules %s --dataset %s --split %s --cores %d",
			rules, shellWord(dataset), mlps, round.Cores))
	}
	return commands
}

func shellWord(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/@") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
