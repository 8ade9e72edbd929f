package e2e

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

const (
	markup = `</pre></title><img class=planted src=x><script class=planted>document.title='ran'</script>`
	// A terminal's escape in its 7-bit and 8-bit forms, a bell, a return, and a mark that reverses text.
	controls      = "\x1b\u009b\a\r\u202e"
	shownControls = `\x1b\u009b\a\r\u202e`
	markupName    = `=1+1<img class=planted src=x>` + "\u202e"
)

// markupEntry calls into a file whose name is markup, and through a frame whose file's name has controls too.
const markupEntry = `import importlib
from whestbench import BaseEstimator

TEXT = "` + markup + shownControls + `"

class Estimator(BaseEstimator):
    def predict(self, mlp, budget):
        print(TEXT)
        helper = importlib.import_module("<img class=planted src=y>")
        exec(compile("helper.fail(TEXT)", "file" + TEXT, "exec"))
`

func markupAndEscapesAreShownAsTextEverywhere(t *testing.T, d *testbed.Daemon, b *browser) {
	d.CreateRound("markup", testbed.Rules(), "--public=full:0-1")
	token, admin := newToken(d, markupName, "participant"), newToken(d, "organiser", "admin")
	remote := []string{"--url", d.URL, "--token", token}

	entry := filepath.Dir(testbed.File(t, "estimator.py", markupEntry))
	helper := "def fail(text):\n    raise type('<img class=planted>', (Exception,), {})(text)\n"
	testbed.Must(t, os.WriteFile(filepath.Join(entry, "<img class=planted src=y>.py"), []byte(helper), 0o644))
	var r report.Report
	d.JSON(&r, append([]string{"submit", entry, "--round=markup", "--wait"}, remote...)...)
	id := r.Submission.ID
	expectText(t, r.Results.MLPs[0].Output, markup+controls)
	expectText(t, *r.Results.MLPs[0].Traceback, "file"+markup, "<img class=planted src=y>.py")

	failing := testbed.File(t, "estimator.py", markupEntry+"print(TEXT)\nraise ValueError(TEXT)\n")
	var failed report.Report
	testbed.Must(t, json.Unmarshal([]byte(d.Try(append([]string{"submit", failing, "--round=markup", "--wait", "--json"}, remote...)...).Stdout), &failed))
	d.Run("rescore", "start", "--from=markup", "--to=markup", "--wait")

	outputs := map[string]string{
		"report":         d.Run(append([]string{"report", id}, remote...)...),
		"report --json":  d.Run("report", id, "--admin", "--json"),
		"failed report":  d.Try("report", failed.Submission.ID).Stdout,
		"rescore show":   d.Run("rescore", "show", "1"),
		"the daemon log": d.Log(),
	}
	expectText(t, outputs["report"], markup+shownControls)
	expectText(t, outputs["failed report"], markup+shownControls)
	for _, path := range []string{"/submissions", "/submissions/" + id, "/submissions/" + failed.Submission.ID, "/rounds/markup/leaderboard", "/rescores/1", "/audit"} {
		outputs[path] = fetchAs(t, admin, d.URL+"/api/v1"+path)
		expectText(t, outputs[path], `\u003cimg class=planted`)
	}
	for _, path := range []string{"/rounds/markup/leaderboard.csv", "/admin/rescores/1/preview.csv"} {
		outputs[path] = fetchAs(t, admin, d.URL+path)
		rows, err := csv.NewReader(strings.NewReader(outputs[path])).ReadAll()
		if err != nil || rows[1][1] != `'=1+1<img class=planted src=x>\u202e` {
			t.Errorf("%s has %q, %v", path, rows, err)
		}
	}

	b.signIn(admin)
	for path, want := range map[string]string{
		"/submissions/" + id: markup + shownControls, "/submissions/" + failed.Submission.ID: markup + shownControls,
		"/submissions": markup, "/rounds/markup": `=1+1<img class=planted src=x>\u202e`, "/admin/rescores/1": "<img class=planted",
	} {
		b.visit(path)
		outputs["the page "+path] = b.eval(`document.body.textContent`)
		expectText(t, outputs["the page "+path], want)
		if b.eval(`document.querySelector(".planted")`) != "null" {
			t.Errorf("%s has an element of the entry's", path)
		}
	}
	b.visit("/submissions/" + id)
	b.inspect("markup")

	for name, output := range outputs {
		if i := strings.IndexAny(output, controls); i >= 0 {
			t.Errorf("%s has a control character, in %q", name, output[max(0, i-80):i+1])
		}
	}
}
