package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"graderd/internal/testbed"
)

// The daemon must have no submission yet.
func anAdminImportsAPastRoundAndAmendsIt(t *testing.T, d *testbed.Daemon, b *browser) {
	dir := testbed.Dir(t)
	db := databaseOf(t, d.Site)
	d.CreateRound("past", testbed.Rules(), "--public=full:0-1", "--closed")
	write := func(name, text string) string {
		testbed.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		return filepath.Join(dir, name)
	}
	write("a.tar.gz", string(archiveOf(t, examplePath("mean_propagation"))))
	write("b.tar.gz", string(archiveOf(t, testbed.Entry(t, "time.sleep(0.1)"))))
	write("c.tar.gz", "no archive")
	const rows = "id,participant,archive,submitted_at,official_score\n1,team-a,a.tar.gz,2025-01-01 10:00,0.001\n2,=team-b,b.tar.gz,2025-01-01 11:00,\n"
	const last = "3,team-a,c.tar.gz,2025-01-01 12:00,0.5\n"
	out := d.Try("import", write("bad.csv", rows+"3,team-a,d.tar.gz,2025-01-01,"), "--round=past")
	if db.expect("0", `SELECT count(*) FROM submissions`); out.Status != 2 || !strings.Contains(out.Stderr, "line 4: there is no archive") {
		t.Errorf("got %+v", out)
	}
	expectText(t, d.Try("import", write("old.csv", strings.Replace(rows, "2025-01-01 10:00", "0001-01-01T00:00:00+01:00", 1)), "--round=past").Stderr, "line 2", "2000")
	d.Run("import", write("part.csv", rows), "--round=past")
	expectText(t, d.Run("import", write("all.csv", rows+last), "--round=past", "--wait", "--why=phase 1"), "Imported 1 submission into past. Already there: 2. Graded: 2. Failed: 1.")
	expectText(t, d.Run("import", write("moved.csv", strings.Replace(rows, "10:00", "09:00", 1)), "--round=past"), "Mended 1: submitted_at.")
	db.expect("0 0 2025-01-01 09:00", `SELECT (SELECT count(*) FROM events) || ' ' || (SELECT count(*) FROM shards WHERE class <> 'rescore') || ' ' || to_char(min(submitted_at) AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI') FROM submissions`)
	expectText(t, d.Run("round", "official", "past", "--csv"), "n_failed_mlps\n3,team-a,failed,invalid_submission,0.5,", "\n2,'=team-b,graded,,,")

	b.visit("/rounds/past")
	b.click(`a[href="/admin/rounds/past"]`)
	b.click(`a[href$="/official"]`)
	expectText(t, b.text("#official"), "invalid_submission", "%")
	b.inspect("official")

	b.visit("/admin/rounds/past")
	b.eval(`(e => e.value = e.value.replace(/lambda.*/, "lambda_flops_per_second = 1e8"))(document.querySelector("[name=rules]"))`)
	b.do(chromedp.SendKeys(chromedp.CSS("[name=drop]"), "9"))
	b.enter("#amend [name=why]", "Python now has a <b>price</b>")
	expectText(t, b.text("[role=alert]")+b.eval(`location.pathname + document.querySelector("[name=rules]").value`), `does not have all of "9"`, "/admin/rounds/pastname", "1e8")
	b.inspect("manage")
	release := holdAt(t, db, "attempts")
	b.eval(`document.querySelector("[name=drop]").value = ""`)
	b.click("#amend button")
	if b.text("#cancel") == "" {
		t.Fatalf("the amendment did not start: %s", b.text("main"))
	}
	b.do(chromedp.SendKeys(chromedp.CSS("#cancel [name=why]"), "half a reas"))
	release()
	b.await("[role=status].card", "ready to apply", "6 MLPs are judged from stored runs, and 0 run again")
	expectText(t, b.eval(`document.activeElement.value`), "half a reas")
	expectText(t, b.text("#selection")+b.text("#board"), "Python now has a <b>price</b>", "residual time")
	b.inspect("amendment")
	b.enter("#apply [name=why]", "agreed")
	b.visit("/rounds/past")
	expectText(t, b.text("#amendments"), "Python now has a <b>price</b>", "lambda_flops_per_second goes from 0 to 1e+08")
	b.inspect("amended")

}
