package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"graderd/internal/testbed"
)

// spoiltFigures lists the scores that are broken over lines, or reach out of their card or tile.
const spoiltFigures = `(() => {
	const spoilt = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
	while (texts.nextNode()) {
		const node = texts.currentNode, box = node.parentElement.closest(".card, .tiles > div, main");
		if (node.parentElement.closest("svg, select, details:not([open]) > :not(summary)")) continue;
		for (const match of node.data.matchAll(/-?\d\.\d+e[-+]\d+/g)) {
			const range = new Range();
			range.setStart(node, match.index);
			range.setEnd(node, match.index + match[0].length);
			const lines = [...range.getClientRects()];
			if (lines.length > 1 || lines.some((line) => line.right > box.getBoundingClientRect().right)) spoilt.push(match[0]);
		}
	}
	return spoilt;
})()`

func TestLongNamesLeaveScoresAndColumnsWholeOnAPhone(t *testing.T) {
	t.Parallel()
	d, rules := testbed.StartDaemon(t), testbed.Rules()
	round, team := strings.Repeat("round", 12), strings.Repeat("Team", 15)
	a, b := strings.Repeat("a", 64), strings.Repeat("b", 64)
	d.CreateRound(round, rules, "--public=full:0-5", "--nominations=1")
	rules.Name, rules.FLOPBudget = "frugal", 1000
	d.CreateRound("frugal", rules, "--public=full:0-5")
	fallsBack := strings.Replace(readText(t, examplePath("zeros/estimator.py")), "        return ",
		"        try: fnp.ones((2, 2)).sum(axis=(0, 1))\n        except TypeError: pass\n        return ", 1)
	file := strings.Repeat("file", 14) + ".py"
	d.Run("submit", testbed.File(t, file, fallsBack), "--round", round, "--participant", team, "--id", a)
	d.Run("submit", examplePath("mean_propagation"), "--round", round, "--participant", team, "--id", b, "--wait")
	d.Run("report", a, "--wait")
	d.Run("nominate", a)
	d.Run("rescore", "start", "--from", round, "--to=frugal", "--why", strings.Repeat("reason", 30), "--wait")

	browser := openBrowser(t, d)
	browser.visit("/login")
	browser.enter("[name=token]", newToken(d, "organiser", "admin"))
	for _, page := range []struct{ name, path, shows string }{
		{"list", "/submissions", "nominated"},
		{"report", "/submissions/" + a, "Your code caught an error"},
		{"nominees", "/submissions/" + b, "As it stands: " + file},
		{"comparison", "/compare?a=" + a + "&b=" + b, file},
		{"board", "/rounds/" + round, "Its noise adds about"},
		{"preview", "/admin/rescores/1", "Apply to frugal"},
	} {
		browser.visit(page.path)
		expectText(t, browser.text("main"), page.shows)
		browser.inspect("long-" + page.name)
		browser.do(chromedp.EmulateViewport(375, 900))
		if spoilt := browser.eval("%s", spoiltFigures); spoilt != "" {
			t.Errorf("the %s breaks or clips %s", page.name, spoilt)
		}
		if wide := browser.eval(`[...document.querySelectorAll(".card.scroll")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText.slice(0, 40))`); wide != "" {
			t.Errorf("the %s has columns out of view: %q", page.name, wide)
		}
	}
}

func TestAFileThatIsEditedAfterItWasChosenIsAskedForAgain(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t)
	d.CreateRound("demo", testbed.Rules(), "--public=full:0")
	b := openBrowser(t, d)
	b.visit("/submissions")
	b.enter("[name=token]", newToken(d, "team-a", "participant"))
	path := testbed.File(t, "estimator.py", "# a draft")
	testbed.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	choose := chromedp.SetUploadFiles(chromedp.CSS("[name=archive]"), []string{path})
	b.do(choose)
	// The browser notes the file's time when it first looks at it.
	expectText(t, b.eval(`document.querySelector("[name=archive]").files[0].size`), "9")
	testbed.Must(t, os.WriteFile(path, []byte(readText(t, examplePath("zeros/estimator.py"))), 0o644))
	b.do(chromedp.Click(chromedp.CSS("#submit")))
	b.await("#upload [role=alert]", "changed or moved after you chose it")
	b.do(choose)
	b.click("#submit")
	b.await("#score", "1 of 1")
}
