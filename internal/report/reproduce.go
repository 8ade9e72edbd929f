package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"graderd/internal/contest"
	"graderd/internal/rulebook"
)

// reproduce gives the commands that run a round's public MLPs in the sandbox, for someone who has root and the dataset.
func reproduce(round contest.Round) []string {
	rules := round.Rules.Name
	if !isBuiltIn(round.Rules) {
		rules = "rules.toml"
	}
	dataset := round.Dataset
	if datasetIsSecret(round) {
		dataset = "PUBLIC_DATASET"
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

// atHome gives the commands that run an entry under a round's rules, in the folder that holds it.
// They use the public MLPs if anyone can fetch those, and otherwise bake others of the same shape.
func atHome(round contest.Round, file string) (commands []string) {
	entry := shellWord("./" + cmp.Or(file, "submission.tar.gz"))
	builtIn := slices.ContainsFunc(rulebook.BuiltIn(), func(name string) bool {
		rules, _ := rulebook.Named(name)
		return rules.Flopscope == round.Rules.Flopscope
	})
	if !builtIn { // only the grader has its flopscope
		return []string{fmt.Sprintf("graderd submit %s --round %s --trial --wait", entry, round.Name)}
	}
	rules := round.Rules.Name
	if !isBuiltIn(round.Rules) {
		var text strings.Builder
		_ = rulebook.Write(&text, round.Rules) // a Builder takes every write
		rules = round.Name + "-rules.toml"
		commands = append(commands, fmt.Sprintf("cat > %s <<'END'\n%sEND", rules, &text))
	}
	grade := fmt.Sprintf("graderd grade %s --no-sandbox --rules %s", entry, rules)
	if datasetIsSecret(round) || !strings.HasPrefix(round.Dataset, "hf://") {
		folder := fmt.Sprintf("practice-%dx%d", round.Rules.Width, round.Rules.Depth)
		return append(commands,
			fmt.Sprintf("test -d %s || graderd dataset bake --no-sandbox --n-mlps 2 --n-samples 10000 --width %d --depth %d --output %[1]s", folder, round.Rules.Width, round.Rules.Depth),
			grade+" --dataset "+folder)
	}
	for _, mlps := range round.Public.Ranges {
		commands = append(commands, fmt.Sprintf("%s --dataset %s --split %s", grade, shellWord(round.Dataset), mlps))
	}
	return commands
}

// isBuiltIn reports whether the rules' name alone gives them.
func isBuiltIn(rules contest.Rulebook) bool {
	builtIn, ok := rulebook.Named(rules.Name)
	return ok && builtIn == rules
}

// datasetIsSecret reports whether the public MLPs' dataset holds sealed ones too, so that its name must not be told.
func datasetIsSecret(round contest.Round) bool {
	return round.Sealed.Count+len(round.Sealed.Dropped) > 0 && round.Sealed.Dataset == "" && !round.Unsealed
}

func shellWord(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/@") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
