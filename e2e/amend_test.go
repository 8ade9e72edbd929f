package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rescore"
	"graderd/internal/testbed"
)

// otherBake has the first MLPs of testbed.Dataset, in another order and split, with truth from few samples.
func otherBake(t *testing.T, site *testbed.Site) string {
	dir := filepath.Join(testbed.Dir(t), "bake")
	site.Run("dataset", "bake", "--n-mlps=4", "--n-samples=20", "--width=64", "--depth=4", "--mlp-seeds", testbed.File(t, "seeds.json", "[4,3,2,1]"), "--output", dir)
	return dir
}

func previewOf(site *testbed.Site, id int) (p rescore.Preview) {
	site.JSON(&p, "rescore", "show", fmt.Sprint(id))
	return p
}

// holdAt keeps every transaction from writing to a table, until release.
func holdAt(t *testing.T, db sqlDatabase, table string) (release func()) {
	lock, err := db.Begin(t.Context())
	testbed.Must(t, err)
	release = func() { _ = lock.Rollback(t.Context()) }
	t.Cleanup(release)
	_, err = lock.Exec(t.Context(), "LOCK "+table+" IN SHARE MODE")
	testbed.Must(t, err)
	return release
}

func (db sqlDatabase) awaitHeld() {
	db.await("true", `SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'relation'`)
}

func TestKillsDuringAnAmendmentLoseNothing(t *testing.T) {
	t.Parallel()
	site := testbed.NewSite(t, "grading.lease_s=2")
	d, db, rules := site.Start(), databaseOf(t, site), testbed.Rules()
	d.CreateRound("one", rules, "--public=full:0-2", "--sealed=full:3")
	d.Run("submit", examplePath("mean_propagation"), "--round=one", "--participant=team-a", "--id=early", "--wait")
	bake, old := otherBake(t, site), d.Run("leaderboard", "one", "--csv")
	expectText(t, d.Run("dataset", "show", bake), "20 samples, whose noise alone causes an MSE of 0.0")

	release := holdAt(t, db, "attempts")
	expectText(t, d.Try("round", "amend", "one", "--truth", bake, "--drop=full:1", "--why=a worse bake").Stderr, "WARNING: truth of only 20 samples")
	db.awaitHeld()
	d.Stop(syscall.SIGKILL)
	release()
	d = site.Launch()
	d.Run("submit", examplePath("zeros"), "--round=one", "--participant=team-a", "--id=meanwhile", "--wait")

	release = holdAt(t, db, "audit")
	apply := site.Command("rescore", "apply", "1")
	testbed.Must(t, apply.Start())
	db.awaitHeld()
	d.Stop(syscall.SIGKILL)
	if apply.Wait() == nil {
		t.Error("apply succeeded without its database")
	}
	release()
	d = site.Launch()
	if now := d.Run("leaderboard", "one", "--csv"); now != old {
		t.Fatalf("after a kill during apply, the leaderboard is\n%s", now)
	}
	d.Run("submit", examplePath("mean_propagation"), "--round=one", "--participant=team-b", "--id=running")
	d.Run("rescore", "apply", "1")
	d.Run("submit", examplePath("mean_propagation"), "--round=one", "--participant=team-c", "--id=later")

	reports := map[string]report.Report{}
	for _, id := range []string{"early", "meanwhile", "running", "later"} {
		var r report.Report
		d.JSON(&r, "report", id, "--wait", "--admin")
		if reports[id] = r; len(r.Results.MLPs) != 3 || r.Results.MLPs[1].Index != 2 {
			t.Errorf("%s has the MLPs %+v", id, r.Results.MLPs)
		}
	}
	if judged, ran := reports["early"].Results.Score, reports["later"].Results.Score; judged != ran || reports["running"].Results.Score != ran {
		t.Errorf("judging gave %v, and running %v", judged, ran)
	}
	// The third is among them if it ended before the apply.
	if p := previewOf(site, 1); p.Total < 2 || p.ReusedMLPs != 3*p.Total || p.RerunMLPs != 0 || fmt.Sprint(p.Submissions[0].Causes) != "[truth suite]" {
		t.Errorf("got %+v", p)
	}
	expectText(t, d.Run("round", "show", "one"), "public:3-3 public:1-1", "The public MLP with the number 1 no longer counts.", "a worse bake")
}

func TestAdminImportsAPastRoundAndAmendsItInABrowser(t *testing.T) {
	t.Parallel()
	d, dir := testbed.StartDaemon(t, "serving.daily_quota=1"), testbed.Dir(t)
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
	expectText(t, d.Try("import", write("moved.csv", strings.Replace(rows, "10:00", "09:00", 1)), "--round=past").Stderr, "line 2: submission \"1\" exists")
	db.expect("0 0 2025-01-01 10:00", `SELECT (SELECT count(*) FROM events) || ' ' || (SELECT count(turn) FROM shards) || ' ' || to_char(min(submitted_at) AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI') FROM submissions`)
	expectText(t, d.Run("round", "official", "past", "--csv"), "n_failed_mlps\n3,team-a,failed,invalid_submission,0.5,", "\n2,'=team-b,graded,,,")

	b := openBrowser(t, d)
	b.visit("/login")
	b.enter("[name=token]", newToken(d, "organiser", "admin"))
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

	b.visit("/admin/queue")
	d.Stop(syscall.SIGTERM)
	b.await("#contact", "No contact with the grader since")
	b.inspect("lost")
}

func TestAnAddedFlopscopeReachesEveryHost(t *testing.T) {
	t.Parallel()
	database, first := testbed.Database(t), testbed.NewSite(t)
	rules := testbed.Rules()
	rules.Flopscope = "0.9.1"
	grade := []string{"grade", examplePath("zeros"), "--rules", testbed.RulesFile(t, rules), "--dataset", testbed.Dataset(t), "--n-mlps=1"}
	expectText(t, first.Try(grade...).Stderr, "graderd runtime add")
	if out := first.Try("runtime", "add", "0.4.0"); out.Status != 2 || !strings.Contains(out.Stderr, "private names that have moved") {
		t.Errorf("got %+v", out)
	}
	var added struct {
		contest.Runtime
		Calls    int    `json:"calls_billed_alike"`
		Previous string `json:"previous_version"`
		Changes  []any  `json:"price_changes"`
	}
	if first.JSON(&added, "runtime", "add", "0.9.1"); added.Calls < 150 || added.Previous != "0.7.0" || len(added.Changes) == 0 || len(added.Wheels) != 3 {
		t.Errorf("got %+v", added)
	}
	expectText(t, first.Run(grade...), "flopscope 0.9.1")

	// The other host has only the database, as after a restore, and no index to fetch from.
	first.Set("postgres.url=" + database)
	other := testbed.NewSite(t, "postgres.url="+database)
	other.Env = append(other.Env, "PIP_NO_INDEX=1")
	d := other.Start()
	first.Set("nats.url=" + privateNATS(t, other, "graderd"))
	first.CreateRound("one", rules, "--public=full:0", "--sealed=full:1")
	var r report.Report
	if d.JSON(&r, "submit", examplePath("zeros"), "--round=one", "--participant=team-a", "--wait"); r.Submission.SealedReasons[contest.OK] != 1 || r.Results.Failed > 0 {
		t.Errorf("got %+v", r.Submission)
	}
	if listed := d.Run("runtime", "list") + d.Run("audit"); strings.Contains(listed, "0.4.0") || !strings.Contains(listed, "runtime add") {
		t.Errorf("got %s", listed)
	}
}
