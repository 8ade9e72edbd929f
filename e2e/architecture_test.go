package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"graderd/internal/testbed"
)

func TestPackagesImportOnlyWhatComesLaterInTheArchitecturesTable(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/architecture.md")
	testbed.Must(t, err)
	_, table, _ := strings.Cut(string(page), "| Package | Job |")
	row := map[string]int{}
	for i, line := range strings.Split(table, "\n|") {
		names, _, _ := strings.Cut(line, "|")
		for name := range strings.SplitSeq(names, ",") {
			row["graderd/"+strings.Trim(name, " `")] = i
		}
	}

	listed, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "graderd/...").Output()
	testbed.Must(t, err)
	for line := range strings.Lines(string(listed)) {
		words := strings.Fields(line)
		importer := words[0]
		if strings.HasPrefix(importer, "graderd/internal/testbed") {
			continue
		}
		if row[importer] == 0 {
			t.Errorf("the table lacks %s", importer)
		}
		for _, imported := range words[1:] {
			if strings.HasPrefix(imported, "graderd/") && row[imported] < row[importer] {
				t.Errorf("%s imports %s, which comes before it", importer, imported)
			}
		}
	}
}
