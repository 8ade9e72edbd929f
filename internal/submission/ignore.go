package submission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"graderd/internal/contest"
	"graderd/internal/input"
)

// What `whest package` leaves out of every folder. Secrets match in any case.
const (
	alwaysIgnored = `.git .hg .svn .gitignore .whestignore manifest.json
		.venv venv env *.pyc *.pyo .ipynb_checkpoints .mypy_cache .pytest_cache .ruff_cache
		*.tar.gz *.tgz *.zip`
	secrets = `.env .env.* .netrc .npmrc .pypirc credentials credentials.* .aws .gnupg .ssh
		*.jks *.key *.keystore *.p12 *.pem *.pfx id_dsa* id_ecdsa* id_ed25519* id_rsa*`
)

const maxIgnoreFileBytes = 1 << 20

// ignoreRules read .gitignore as `whest package` does, which is not as git does: each line is
// a glob for one part of a path or for a file's whole path, and "!" and a leading "/" are plain text.
type ignoreRules struct{ ignored, secrets []string }

func loadIgnoreRules(root string) (ignoreRules, error) {
	rules := ignoreRules{ignored: strings.Fields(alwaysIgnored), secrets: strings.Fields(secrets)}
	for _, name := range []string{".gitignore", ".whestignore"} {
		path := filepath.Join(root, name)
		info, err := os.Stat(path)
		if os.IsNotExist(err) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		if err == nil && info.Size() > maxIgnoreFileBytes {
			return rules, contest.Refuse("%s is %d bytes and the limit is %d (%s); shorten it",
				name, info.Size(), maxIgnoreFileBytes, humanize.IBytes(maxIgnoreFileBytes))
		}
		text, err := input.ReadFile(path, maxIgnoreFileBytes)
		if err == nil {
			text, err = input.Text(text)
		}
		if err != nil {
			return rules, err
		}
		for _, line := range strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				rules.ignored = append(rules.ignored, strings.TrimRight(line, "/"))
			}
		}
	}
	return rules, nil
}

// excludesName reports whether a file or folder of this name is left out, wherever it is.
func (r ignoreRules) excludesName(name string) bool {
	return isLitter(name) || matchesAny(r.ignored, name) || matchesAny(r.secrets, strings.ToLower(name))
}

// excludesFile reports whether a pattern matches a file's whole relative path.
func (r ignoreRules) excludesFile(path string) bool { return matchesAny(r.ignored, path) }

func matchesAny(globs []string, text string) bool {
	runes := []rune(text)
	return slices.ContainsFunc(globs, func(glob string) bool { return matchGlob([]rune(glob), runes) })
}
