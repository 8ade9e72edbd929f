package e2e

import (
	"fmt"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"graderd/internal/testbed"
)

func TestAnAdminWithLongNamesWorksFromAPhone(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t)
	round, team, reason := strings.Repeat("round", 12), strings.Repeat("Team", 15), strings.Repeat("reason", 30)
	imported, copied, slow := strings.Repeat("a", 64), strings.Repeat("b", 64), strings.Repeat("c", 64)
	patient := patientRules()
	patient.WallLimit, patient.ResidualLimit = 3600, 3600 // either would end the sleeper before it is cancelled
	d.CreateRound(round, patient, "--public=full:0-1", "--nominations=1")
	d.CreateRound("final", patient, "--final", "--sealed=full:8-9")
	admin := newToken(d, "organiser", "admin")

	entry := examplePath("mean_propagation")
	rows := testbed.File(t, "past.csv", fmt.Sprintf("id,participant,archive,submitted_at,official_score\n%s,first,%s,2025-01-01,0.5\n", imported, entry))
	importing := []string{"import", rows, "--round", round, "--wait", "--why", reason, "--url", d.URL, "--token", admin}
	expectText(t, d.Run(importing...), "Imported 1 submission into", "Graded: 1.")
	expectText(t, d.Run(importing...), "Imported 0 submissions into", "Already there: 1.")
	d.Run("submit", entry, "--round", round, "--participant", team, "--id", copied, "--wait")

	expectText(t, d.Run("nominations", round), "FILE", "mean_propagation")

	b := openBrowser(t, d)
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: t.TempDir()})
	testbed.Must(t, err)
	fits := func(name string) {
		t.Helper()
		b.inspect("admin-" + name)
		b.do(chromedp.EmulateViewport(375, 900))
		if wide := b.eval(`[...document.querySelectorAll(".card.scroll")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText.slice(0, 40))`); wide != "" {
			t.Errorf("the %s has columns out of view: %q", name, wide)
		}
	}
	b.visit("/login")
	b.enter("[name=token]", admin)
	d.Run("submit", testbed.Entry(t, "time.sleep(3600)"), "--round", round, "--participant", team, "--id", slow)
	b.await("main", slow)
	fits("queue")
	b.click("a.cancel")
	b.enter("#cancel [name=why]", reason)
	b.await("#done", "of submission "+slow+" are cancelled")
	b.visit("/admin/queue")
	if again := b.text("#done"); again != "" {
		t.Errorf("the page still says %q", again)
	}

	b.visit("/admin/rounds/" + round)
	b.enter("#close [name=why]", reason)
	b.await("#done", "takes no submissions from")
	fits("manage")
	b.visit("/admin/rounds/final")
	b.click(`a[href*="fill=rescores"]`)
	b.eval(`document.querySelector("[name=from]").value = %q`, round)
	b.enter("#start [name=why]", reason)
	b.await("main", "Apply to final")
	b.enter("#apply [name=why]", reason)
	if out := d.Try("leaderboard", "final"); out.Stdout != "" || !strings.Contains(out.Stderr, "Add --admin") {
		t.Errorf("the sealed final's leaderboard is %+v", out)
	}

	b.visit("/admin/rounds/final")
	b.do(chromedp.Click(chromedp.CSS("#unseal [type=checkbox]")))
	b.enter("#unseal [name=why]", reason)
	b.await("#done", "Round final is unsealed.", "review")
	b.do(chromedp.SendKeys(chromedp.CSS("#publish [name=why]"), reason), chromedp.Click(chromedp.CSS("#publish button")))
	b.await("#digest", "published with the digest")
	fits("published")

	d.Run("ban", team, "--why", reason)
	for name, path := range map[string]string{
		"audit": "/admin/audit", "rescores": "/admin/rescores", "copies": "/admin/review?kind=copies", "bans": "/admin/participants",
		"official": "/admin/rounds/" + round + "/official",
	} {
		b.visit(path)
		fits(name)
	}
	b.click("form.who button")
	b.visit("/submissions")
	b.enter("[name=token]", newToken(d, team, "participant"))
	b.await("#banned", reason)
	fits("banned")
}
