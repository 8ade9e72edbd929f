//go:build long

package e2e

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

// printedByPage has some of what each page's commands must print.
var printedByPage = map[string][]string{
	"admins.md":       {"2 of 2 public MLPs passed; 2 of 2 sealed MLPs passed", "The result is transposed", "Round final is sound"},
	"datasets.md":     {"2 of 2"},
	"operations.md":   {"ready"},
	"pipeline.md":     {`"type": "graded"`},
	"publishing.md":   {"1 team-b", "2 team-a"},
	"rescoring.md":    {"v1-warmup (flopscope 0.7.0, Python 3.10", "and 0 run again", "Amendment 1"},
	"review.md":       {"may-1", "left out as common", "the same, to the bit", "it is a second account"},
	"round-import.md": {"Graded: 2"},
	"rounds.md":       {"summer", "flop_budget = 272000000000"},
	"storage.md":      {"The database takes"},
	"teams.md":        {"alder", "cedar", "Silver Birch"},
	"runtimes.md":     {"A rulebook may name flopscope 0.12.4", `"0.10.0"  "0.12.4"`},
}

// The pages share a daemon, and run in a random order. Each is a subtest, so -run can pick one to run alone.
func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t)
	pages := manualPages(t)
	rand.Shuffle(len(pages), func(i, j int) { pages[i], pages[j] = pages[j], pages[i] })

	for _, page := range pages {
		name := filepath.Base(page)
		if scriptOf(t, page) == "" || name == "publishing.md" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			dir := folderWith(t, examplePath(""))
			followPage(t, d, name, dir)
			if name == "admins.md" {
				expectText(t, readText(t, filepath.Join(dir, "spring.csv")), "1,team-b,", "2,team-a,")
				// Whoever checks results starts from a folder that organisers have published.
				followPage(t, d, "publishing.md", folderWith(t, filepath.Join(dir, "results")))
			}
		})
	}
}

// folderWith makes a folder that holds only a copy of another.
func folderWith(t *testing.T, source string) string {
	t.Helper()
	dir := testbed.Dir(t)
	testbed.Must(t, os.CopyFS(filepath.Join(dir, filepath.Base(source)), os.DirFS(source)))
	return dir
}

// followPage runs a page's commands in one shell, as a reader would.
func followPage(t *testing.T, d *testbed.Daemon, name, dir string) {
	t.Helper()
	ours := strings.NewReplacer("http://127.0.0.1:8480", d.URL, "http://127.0.0.1:8481", d.MonitorURL,
		"/var/lib/graderd", d.Config.StateDir, "/run/graderd", d.Config.RunDir)
	path := []string{filepath.Dir(testbed.Binary(t)), testbed.Path(".venv", "bin"), os.Getenv("PATH")}

	shell := exec.Command("bash", "-euxo", "pipefail", "-c", ours.Replace(scriptOf(t, testbed.Path("docs", name))))
	shell.Dir = dir
	shell.Env = append(slices.Clone(d.Env), "PATH="+strings.Join(path, ":"))
	printed := testbed.Succeed(t, shell)
	t.Log(printed)

	if len(printedByPage[name]) == 0 {
		t.Errorf("printedByPage says nothing of %s", name)
	}
	expectText(t, printed, printedByPage[name]...)
}
