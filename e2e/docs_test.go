package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

var (
	runnableBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	jsonBlock     = regexp.MustCompile("(?s)```json\n(.*?)```")
	tomlBlock     = regexp.MustCompile("(?s)```toml\n(.*?)```")
	relativeLink  = regexp.MustCompile(`\]\(([^):#]+)[^):]*\)`)
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testbed.Must(t, err)
	return string(text)
}

func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	d, dir := testbed.StartDaemon(t), testbed.Dir(t)
	testbed.Must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(examplePath(""))))
	ours := strings.NewReplacer("http://127.0.0.1:8480", d.URL, "http://127.0.0.1:8481", d.MonitorURL,
		"/var/lib/graderd", d.Config.StateDir, "/run/graderd", d.Config.RunDir)

	// The other pages go on from admins.md, which sorts first.
	pages, _ := filepath.Glob(testbed.Path("docs", "*.md"))
	printed := map[string]string{}
	for _, page := range pages {
		for _, block := range runnableBlock.FindAllStringSubmatch(readText(t, page), -1) {
			shell := exec.Command("bash", "-euxo", "pipefail", "-c", ours.Replace(block[1]))
			shell.Dir = dir
			shell.Env = append(slices.Clone(d.Env), "PATH="+strings.Join([]string{filepath.Dir(testbed.Binary(t)), testbed.Path(".venv", "bin"), os.Getenv("PATH")}, ":"))
			printed[filepath.Base(page)] += testbed.Succeed(t, shell)
		}
	}
	expectText(t, printed["admins.md"], "2 of 2 public MLPs passed; 2 of 2 sealed MLPs passed", "The result is transposed", "Round final is sound")
	expectText(t, printed["publishing.md"], "1 team-b", "2 team-a")
	expectText(t, readText(t, filepath.Join(dir, "spring.csv")), "1,team-b,", "2,team-a,")
	expectText(t, printed["rounds.md"], "summer", "flop_budget = 272000000000")
	expectText(t, printed["rescoring.md"], "v1-warmup (flopscope 0.7.0)", "and 0 run again", "Amendment 1")
	expectText(t, printed["round-import.md"], "2 are graded", "8 MLPs are judged from stored runs")
	expectText(t, printed["runtimes.md"], "A rulebook may name flopscope 0.12.4", `"0.12.3"  "0.12.4"`)
	expectText(t, printed["operations.md"], "ready", "spring")
}

func TestTheManualsSamplesAndLinksAreSound(t *testing.T) {
	message := jsonBlock.FindStringSubmatch(readText(t, testbed.Path("docs", "pipeline.md")))[1]
	testbed.Must(t, conforms(messageSchema(t, "submit"), []byte(message)))

	settings := tomlBlock.FindStringSubmatch(readText(t, testbed.Path("docs", "operations.md")))[1]
	settings = regexp.MustCompile(`/etc/graderd/\w+\.url`).ReplaceAllString(settings, testbed.File(t, "url", "x"))
	testbed.NewSite(t).Run("version", "--config", testbed.File(t, "graderd.toml", settings))

	pages, _ := filepath.Glob(testbed.Path("docs", "*.md"))
	for _, page := range append(pages, testbed.Path("README.md"), testbed.Path("CONTRIBUTING.md")) {
		for _, link := range relativeLink.FindAllStringSubmatch(readText(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", filepath.Base(page), err)
			}
		}
	}
}
