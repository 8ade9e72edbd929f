package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"graderd/internal/intake"
	"graderd/internal/report"
	"graderd/internal/testbed"
	"graderd/store"
)

func TestAtHomeAnOrdinaryUserGetsTheSandboxesResults(t *testing.T) {
	site, rules, data := testbed.NewSite(t), testbed.RulesFile(t, testbed.Rules()), testbed.Dataset(t)
	examples := filepath.Join(testbed.Dir(t), "examples")
	testbed.Must(t, os.CopyFS(examples, os.DirFS(examplePath(""))))
	troubled := testbed.Entry(t, "self.calls = n = getattr(self, 'calls', 0) + 1", "if n == 1: fnp.ones((400, 400)) @ fnp.ones((400, 400))",
		"if n == 2: mlp.weights[0].sum(axis=(0, 1))", "if n == 3: return None", "os.abort()")
	for _, entry := range []string{examples + "/covariance_propagation", examples + "/monte_carlo", troubled, testbed.File(t, "estimator.py", "import numpy")} {
		grade := []string{"grade", entry, "--rules", rules, "--dataset", data, "--n-mlps=4", "--json"}
		var seen [2][]string
		for i, out := range []testbed.Output{site.Try(grade...), testbed.Capture(t, testbed.Unprivileged(t, "graderd", append(grade, "--no-sandbox")...))} {
			var r report.Report
			if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil || (len(r.GuardsOff) > 0) != (i == 1) {
				t.Fatalf("%s: %+v", entry, out)
			}
			if r.Failure != nil {
				seen[i] = []string{string(r.Failure.Reason), r.Failure.Message}
				continue
			}
			for _, mlp := range r.Results.MLPs {
				seen[i] = append(seen[i], fmt.Sprintln(mlp.Reason, mlp.FLOPs, mlp.Score, mlp.Message))
			}
		}
		if !slices.Equal(seen[0], seen[1]) {
			t.Errorf("%s gets %q in the sandbox, and %q at home", entry, seen[0], seen[1])
		}
	}
	unasked := testbed.Capture(t, testbed.Unprivileged(t, "graderd", "grade", troubled, "--rules", rules, "--dataset", data))
	if unasked.Status == 0 || !strings.Contains(unasked.Stderr, "--no-sandbox") {
		t.Errorf("without root and without the flag: %+v", unasked)
	}
}

func TestAParticipantGoesFromATrialToARankWithoutRoot(t *testing.T) {
	t.Parallel()
	testbed.AvoidMidnight(t)
	d := testbed.StartDaemon(t, "serving.daily_quota=3")
	d.CreateRound("demo", testbed.Rules(), "--public=full:0-3", "--sealed=full:4")
	token := newToken(d, "team-a", "participant")
	run := func(script string) string {
		t.Helper()
		shell := testbed.Unprivileged(t, "sh", "-ec", script)
		shell.Env = append(shell.Env, "GRADERD_URL="+d.URL, "GRADERD_TOKEN="+token)
		return testbed.Succeed(t, shell)
	}
	var trial, promoted report.Report
	testbed.Must(t, json.Unmarshal([]byte(run(fmt.Sprintf("cp %s 'my entry.py'; graderd submit 'my entry.py' --round demo --trial --wait --json",
		testbed.Entry(t, "sum(range(3_000_000))")))), &trial))
	if mlps := trial.Results.MLPs; len(mlps) != 2 || len(mlps[0].Profile) == 0 || trial.Submission.Message != "Graded: 2 of 2 MLPs passed." {
		t.Errorf("the trial's report is %+v", trial.Submission)
	}
	expectText(t, run(strings.Join(trial.AtHome, "\n")), "2 of 2 MLPs passed", "without the sandbox")
	if board := run("graderd leaderboard demo"); strings.Contains(board, "team-a") {
		t.Errorf("a trial is ranked:\n%s", board)
	}

	testbed.Must(t, json.Unmarshal([]byte(run("graderd promote --wait --json "+trial.Submission.ID)), &promoted))
	if promoted.Results.MLPs[1].Score != trial.Results.MLPs[1].Score {
		t.Errorf("the trial's second MLP scored %v, and the submission's %v", trial.Results.MLPs[1].Score, promoted.Results.MLPs[1].Score)
	}
	expectText(t, run("graderd leaderboard demo --csv"), "1,team-a,")
	expectText(t, run("graderd quota demo; graderd list --status graded"), "2 of 3", "19 of 20", "my entry.py", "trial")
	if after := run("graderd withdraw " + promoted.Submission.ID + "; graderd leaderboard demo"); strings.Contains(after, "team-a") {
		t.Errorf("a withdrawn submission is ranked:\n%s", after)
	}
	expectText(t, d.Run("audit"), "withdraw", promoted.Submission.ID)
}

func TestStockWhestSubmitPrintsTheScore(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t)
	d.CreateRound("demo", testbed.Rules(), "--public=full:0-1")
	backend, err := url.Parse(d.URL)
	testbed.Must(t, err)
	var uploads atomic.Int32
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/uploads") {
			uploads.Add(1)
		}
		httputil.NewSingleHostReverseProxy(backend).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	home := testbed.Dir(t)
	environment := []string{
		"RAILS_HOST=" + proxy.Listener.Addr().String() + "/aicrowd", "AICROWD_API_KEY=" + newToken(d, "team-a", "participant"), "HOME=" + home, "COLUMNS=200",
		"SSL_CERT_FILE=" + testbed.File(t, "proxy.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}))),
	}
	whest := exec.Command(testbed.Path(".venv", "bin", "whest"), "submit", "--estimator", examplePath("mean_propagation/estimator.py"), "--yes", "--challenge=demo", "--watch")
	whest.Dir, whest.Env = home, environment
	out := testbed.Capture(t, whest)

	var all []report.Summary
	d.JSON(&all, "list")
	printed := regexp.MustCompile(`Graded — score (\S+)`).FindStringSubmatch(out.Stdout + out.Stderr)
	if out.Status != 0 || len(all) != 1 || printed == nil || uploads.Load() != 1 {
		t.Fatalf("graderd has %+v after %+v, and %d uploads through the proxy", all, out, uploads.Load())
	}
	if score, _ := strconv.ParseFloat(printed[1], 64); score != *all[0].Score {
		t.Errorf("whest printed %s, and the score is %v", printed[1], *all[0].Score)
	}
}

func TestATrialBehindAThousandSubmissionsStartsWithinTwoShards(t *testing.T) {
	d := testbed.StartDaemon(t)
	d.CreateRound("demo", testbed.Rules(), "--public=full:0-3", "--sealed=full:4-7")
	db := databaseOf(t, d.Site)
	s, err := store.Open(db.Config().ConnString() + "&synchronous_commit=off")
	testbed.Must(t, err)
	defer s.Close()
	var first report.Report
	d.JSON(&first, "submit", examplePath("zeros"), "--round=demo", "--participant=team-0")
	record, err := s.Record(t.Context(), store.Lookup{Submission: first.Submission.ID})
	testbed.Must(t, err)
	sub, sent := record.Grading.Submission, 0
	// The daemon works the backlog off meanwhile, at a pace that depends on the host.
	refill := func() {
		for {
			var missing int
			testbed.Must(t, db.QueryRow(t.Context(), `SELECT 1100 - count(*) FROM gradings WHERE state = 'queued'`).Scan(&missing))
			if missing <= 0 {
				return
			}
			for last := sent + missing; sent < last; sent++ {
				sub.ID, sub.Participant = fmt.Sprint("real-", sent), fmt.Sprint("team-", sent%100)
				testbed.Must(t, intake.Intake{Store: s}.Accept(t.Context(), sub, testbed.Archive(sub.Archive), nil))
			}
		}
	}
	refill() // the long first filling would outlast the batch awaited below
	const batch = `SELECT bool_and(sealed) FROM shards WHERE state = 'running'`
	for _, sealed := range []bool{true, false} { // early in a batch of either kind
		db.await(fmt.Sprint(!sealed), batch)
		db.await(fmt.Sprint(sealed), batch)
		refill()
		id := fmt.Sprint("trial-", sealed)
		d.Run("submit", examplePath("zeros"), "--round=demo", "--participant=team-0", "--trial", "--id", id)
		db.await("graded", `SELECT state FROM gradings WHERE submission = $1`, id)
		expectText(t, d.Run("report", id), "2 of 2 MLPs passed")

		var passed, awaited, meanwhile int
		testbed.Must(t, db.QueryRow(t.Context(), `
			WITH starts AS (SELECT h.grading, a.started_at FROM shards h JOIN attempts a ON a.shard = h.id),
			trial AS (SELECT g.created_at, g.ended_at, min(started_at) AS started_at FROM gradings g JOIN starts ON grading = g.id WHERE g.submission = $1 GROUP BY g.id)
			SELECT (SELECT count(*) FROM gradings g WHERE g.created_at < trial.created_at
					AND g.id NOT IN (SELECT grading FROM starts WHERE started_at < trial.started_at)),
				(SELECT count(*) FROM starts WHERE started_at > trial.created_at AND started_at < trial.started_at),
				(SELECT count(*) FROM starts WHERE started_at > trial.started_at AND started_at < trial.ended_at)
			FROM trial`, id).Scan(&passed, &awaited, &meanwhile))
		if passed < 1000 || awaited > 2 {
			t.Errorf("%s started ahead of %d waiting submissions and after %d more shards; want at least 1,000 and at most 2", id, passed, awaited)
		}
		if meanwhile > 10 { // a claimed shard may still wait for memory or a core
			t.Errorf("%d other shards started while %s was running", meanwhile, id)
		}
	}
}
