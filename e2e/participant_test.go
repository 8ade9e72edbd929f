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
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

// TestParticipantsAtATerminal has three teams send entries to one daemon, each in its own way.
func TestParticipantsAtATerminal(t *testing.T) {
	t.Parallel()
	d := testbed.StartDaemon(t, "serving.daily_quota=3")
	d.CreateRound("plain", testbed.Rules(), "--public=full:0-1")

	stockWhestSubmitPrintsTheScore(t, d)
	withoutRootOnlyTheHTTPCommandsWork(t, d)
	aParticipantGoesFromATrialToARankWithoutRoot(t, d)
}

func aParticipantGoesFromATrialToARankWithoutRoot(t *testing.T, d *testbed.Daemon) {
	testbed.AvoidMidnight(t)
	d.CreateRound("demo", patientRules(), "--public=full:0-3", "--sealed=full:4")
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

// The daemon must have no submission yet.
func stockWhestSubmitPrintsTheScore(t *testing.T, d *testbed.Daemon) {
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
		"RAILS_HOST=" + proxy.Listener.Addr().String() + "/aicrowd", "AICROWD_API_KEY=" + newToken(d, "team-b", "participant"), "HOME=" + home, "COLUMNS=200",
		"SSL_CERT_FILE=" + testbed.File(t, "proxy.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}))),
	}
	whest := exec.Command(testbed.Path(".venv", "bin", "whest"), "submit", "--estimator", examplePath("mean_propagation/estimator.py"), "--yes", "--challenge=plain", "--watch")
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

func withoutRootOnlyTheHTTPCommandsWork(t *testing.T, d *testbed.Daemon) {
	token := strings.TrimSpace(d.Run("token", "create", "team-c"))
	zeros, err := os.ReadFile(examplePath("zeros/estimator.py"))
	testbed.Must(t, err)
	asNobody := func(args ...string) testbed.Output {
		command := d.Command(args...)
		command.Dir, command.SysProcAttr.Credential = "/", &syscall.Credential{Uid: 65534, Gid: 65534}
		command.Env = append(command.Env, "GRADERD_TOKEN="+token)
		return testbed.Capture(t, command)
	}
	out := asNobody("submit", testbed.File(t, "estimator.py", string(zeros)), "--round=plain", "--url", d.URL, "--wait")
	expectText(t, out.Stdout, "by team-c", "2 of 2 MLPs passed")
	expectText(t, asNobody("serve").Stderr, "needs root")
	expectText(t, asNobody("queue").Stderr, "only root")
}
