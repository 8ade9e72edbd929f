package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"graderd/internal/testbed"
)

// troubledEntry fails in two ways, and comes close to a third.
const troubledEntry = `import time
import flopscope.numpy as fnp
from whestbench import BaseEstimator

class Estimator(BaseEstimator):
    calls = -1

    def predict(self, mlp, budget):
        self.calls += 1
        samples = 1340 if self.calls == 6 else 500 + 70 * self.calls
        print("drawing", samples, "samples")
        time.sleep({3: 0.47, 4: 0.49, 8: 0.56}.get(self.calls, 0.01 * self.calls))
        x = fnp.random.default_rng(0).standard_normal((samples, mlp.width), dtype=fnp.float32)
        means = []
        for layer in range(mlp.depth + (self.calls == 2)):
            x = fnp.maximum(x @ mlp.weights[layer], 0)
            means.append(fnp.mean(x, axis=0))
        return fnp.stack(means)
`

func TestParticipantsInABrowser(t *testing.T) {
	d := testbed.StartDaemon(t)
	b := openBrowser(t, d)
	aParticipantGetsFromUploadToAFailuresReason(t, d, b)
	markupAndEscapesAreShownAsTextEverywhere(t, d, b)
}

func aParticipantGetsFromUploadToAFailuresReason(t *testing.T, d *testbed.Daemon, b *browser) {
	testbed.AvoidMidnight(t)
	rules := testbed.Rules()
	rules.ShardSize = 10
	d.CreateRound("demo", rules, "--public=full:0-9", "--sealed=full:10-11")

	b.visit("/")
	b.inspect("home")
	b.click(`nav a[href="/submissions"]`)
	b.enter("[name=token]", "graderd_mistyped")
	expectText(t, b.text("[role=alert]"), "unknown or revoked")
	b.inspect("login")
	b.enter("[name=token]", newToken(d, "team-a", "participant"))

	// No shard can start while this is held, so the page is sure to be seen waiting.
	release := holdAt(t, databaseOf(t, d.Site), "attempts")
	choose := func(name, content string) {
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=archive]"), []string{testbed.File(t, name, content)}))
	}
	choose("notes.txt", "no entry")
	b.do(chromedp.Click(chromedp.CSS("#submit")))
	b.await("#upload [role=alert]", "whest package")
	choose("submission.tar.gz", string(archiveOf(t, testbed.File(t, "estimator.py", troubledEntry))))
	b.follow(chromedp.DoubleClick(chromedp.CSS("#submit")))
	expectText(t, b.text("#progress"), "Waiting for a free slot", "Gradings ahead of it: 0")
	b.inspect("waiting")
	b.do(chromedp.Focus(chromedp.CSS("#reproduce")))
	release()

	b.await("#score", "6 of 10")
	expectText(t, b.text("#news"), "submission.tar.gz: Graded: 6 of 10", "Score")
	if focused := b.eval(`document.activeElement.id`); focused != "reproduce" {
		t.Errorf("the result moved the focus to %q", focused)
	}
	expectText(t, b.text("#failures article"), "Too long outside flopscope", "3 of 10 MLPs", "the limit is 0.400 s", "Move Python loops")
	expectText(t, b.text("#failures"), "IndexError", `File "estimator.py", line 16`, "mlp.weights[layer]")
	expectText(t, b.text("#near"), "MLP 6", "of the limit on compute")
	expectText(t, b.text("#sealed"), "2 ok")
	if *updateScreenshot {
		b.do(chromedp.EmulateViewport(1200, 1340))
		b.save(chromedp.CaptureScreenshot(), testbed.Path("docs", "screenshot.png"))
	}

	// By keyboard: a failure's link unfolds its MLP.
	b.do(chromedp.Focus(chromedp.CSS(`#failures a[href="#mlp-2"]`)), chromedp.KeyEvent("\r"))
	b.await("details[open]", "drawing 640 samples", "matmul", "array memory")
	b.inspect("submission")

	b.click(`nav a[href="/submissions"]`)
	choose("estimator.py", "import numpy\n")
	b.click("#try")
	b.await("#failures", "The import failed", "remove the import even if it is unused")
	b.inspect("failed")
	b.click(`nav a[href="/submissions"]`)
	choose("zeros.py", readText(t, examplePath("zeros/estimator.py")))
	b.click("#try")
	b.await("#score", "2 of 2")
	b.inspect("trial")
	release = holdAt(t, databaseOf(t, d.Site), "attempts")
	b.click("#promote button")
	b.click(`nav a[href="/submissions"]`)
	expectText(t, b.text("#list"), "queued", "6 of 10 public MLPs passed", "4 MLPs failed", "No module named 'numpy'")
	release()
	b.await("#news", "zeros.py: Graded: 10 of 10")
	if rows := b.eval(`document.querySelectorAll("#list tr").length - 1`); rows != "4" {
		t.Errorf("the list has %s rows", rows)
	}
	expectText(t, b.text("#quota"), "Trials left today: 18 of 20")
	b.inspect("submissions")
}

func anAdminPreviewsAppliesAndRevertsARescore(t *testing.T, d *testbed.Daemon, b *browser) {
	rules := testbed.Rules()
	d.CreateRound("demo", rules, "--public=full:0-3")
	rules.Name, rules.FLOPBudget = "frugal", 1_000_000
	d.CreateRound("frugal", rules, "--public=full:0-3")
	d.Run("submit", examplePath("zeros"), "--round=demo", "--participant=team-b", "--id=modest")
	d.Run("submit", testbed.File(t, "estimator.py", strings.Replace(troubledEntry, "self.calls += 1", "self.calls = 0", 1)),
		"--round=demo", "--participant=team-a", "--id=lavish", "--wait")
	d.Run("report", "modest", "--wait")
	leaders := func() string { return fetchAs(t, "", d.URL+"/rounds/frugal/leaderboard.csv") }
	empty := leaders()

	b.visit("/admin/queue")
	b.await("#hosts", "ready")
	b.inspect("queue")
	b.visit("/rounds/demo")
	expectText(t, b.text("#board tr:nth-child(2)"), "team-a")
	b.inspect("leaderboard")

	b.click(`nav a[href="/admin/rescores"]`)
	b.inspect("rescores")
	b.choose("[name=from]", "demo")
	b.choose("[name=to]", "frugal")
	b.enter("#start [name=why]", "try a smaller budget")
	b.await("[role=status].card", "ready to apply")
	b.do(chromedp.Click(chromedp.CSS("#changes summary")))
	expectText(t, b.text("#rules"), "flop_budget", "50000000", "1000000")
	expectText(t, b.text("#board")+b.text("#changes"), "1 → 2", "2 → 1", "verdict", "New verdicts: 4", "ok → budget_exhausted")
	b.inspect("preview")
	if leaders() != empty {
		t.Errorf("before it is applied, the leaderboard shows %s", leaders())
	}

	b.enter("#apply [name=why]", "the preview is right")
	expectText(t, b.text("h1"), "applied")
	expectText(t, leaders(), "1,team-b,modest", "2,team-a,lavish")
	b.enter("#revert [name=why]", "it was only a trial")
	expectText(t, b.text("h1"), "reverted")
	if leaders() != empty {
		t.Errorf("after it is reverted, the leaderboard shows %s", leaders())
	}
	expectText(t, d.Run("audit"), "organiser", "try a smaller budget", "the preview is right", "it was only a trial")
}
