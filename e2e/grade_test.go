package e2e

import (
	"bytes"
	"math"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/report"
	"graderd/internal/testbed"
)

func TestZerosAtTheRealShapeScoresATenthOfItsMSE(t *testing.T) {
	t.Parallel()
	site, data := testbed.NewSite(t), filepath.Join(testbed.Dir(t), "data")
	site.Run("dataset", "bake", "--n-mlps=1", "--n-samples=100", "--width=1024", "--depth=16", "--output", data)
	var r report.Report
	site.JSON(&r, "grade", examplePath("zeros"), "--rules=v2-phase2", "--dataset", data)
	if got := r.Results; got.MLPs[0].FLOPs != 32768 || got.Multiplier != 0.1 || got.FinalMSE <= 0 || math.Abs(got.Score/got.FinalMSE-0.1) > 1e-15 {
		t.Errorf("%d FLOPs, multiplier %v, MSE %v, score %v", got.MLPs[0].FLOPs, got.Multiplier, got.FinalMSE, got.Score)
	}
	expectText(t, site.Run("dataset", "list"), "1024x16", "public: 1 of 1")
}

func TestExitStatusSaysWhoseFaultItIs(t *testing.T) {
	t.Parallel()
	site, rules, data := testbed.NewSite(t), testbed.RulesFile(t, patientRules()), testbed.Dataset(t)
	grade := func(entry string, flags ...string) []string {
		return append([]string{"grade", entry, "--rules", rules, "--dataset", data, "--n-mlps=2"}, flags...)
	}
	zeros := examplePath("zeros")
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{grade(testbed.Entry(t, "return fnp.zeros((mlp.width, mlp.depth))")), 0, "transposed"},
		{grade(testbed.File(t, "entry.tar.gz", string(archiveOf(t, zeros)))), 0, "2 of 2 MLPs passed"},
		{grade(testbed.File(t, "estimator.py", "import numpy")), 1, "import_failed"},
		{grade(testbed.File(t, "entry.tar.gz", "no archive")), 1, "invalid_submission"},
		{grade("/nonexistent"), 2, "no such file"},
		{grade(zeros, "--rules=v2-phase2"), 2, "the dataset is 64x4 but v2-phase2 needs 1024x16"},
		{grade(zeros, "--rules", testbed.File(t, "rules.toml", "widht = 64")), 2, `the nearest is "width"`},
		{grade(zeros, "--dataset", testbed.Dir(t)), 2, "metadata.json"},
		{grade(zeros, "--dataset=hf://owner/repo"), 2, "@"},
		{grade(zeros, "--cores=4096"), 2, "cores"},
		{grade(zeros, "--frobnicate"), 2, "unknown flag"},
		{[]string{"serve", "--config", testbed.File(t, "graderd.toml", "[nats]\nulr = 'x'")}, 2, `the nearest is "nats.url"`},
		{[]string{"serve", "--set=nats.url=nats://user:pa%ss@127.0.0.1:1", "--set=postgres.url=host=/nonexistent"}, 2, "percent-encode"},
		{grade(zeros, "--set=grading.memory_mb=16"), 3, "host_too_small"},
	} {
		if out := site.Try(c.args...); out.Status != c.status || !strings.Contains(out.Stdout+out.Stderr, c.says) {
			t.Errorf("%q: %+v; want status %d and %q", c.args, out, c.status, c.says)
		}
	}
}

func TestCtrlCDuringGradeLeavesNothing(t *testing.T) {
	t.Parallel()
	site, rules := testbed.NewSite(t), patientRules()
	rules.WallLimit, rules.ResidualLimit = 3600, 3600
	grade := site.Command("grade", testbed.Entry(t, "time.sleep(3000)"), "--rules", testbed.RulesFile(t, rules), "--dataset", testbed.Dataset(t))
	testbed.Must(t, grade.Start())
	testbed.Eventually(t, "two estimators run", func() bool { return len(testbed.Processes(site.Config, "harness")) == 2 })
	testbed.Must(t, syscall.Kill(-grade.Process.Pid, syscall.SIGINT))
	if _ = grade.Wait(); grade.ProcessState.ExitCode() != 130 {
		t.Errorf("it ended with %v", grade.ProcessState)
	}
}

func TestTwoGradesAndADaemonShareAHost(t *testing.T) {
	d := testbed.StartDaemon(t)
	d.CreateRound("one", patientRules())
	entry := testbed.Entry(t, "time.sleep(0.05)")
	d.Run("submit", entry, "--round=one", "--participant=team-a", "--id=first")
	var outputs [2]bytes.Buffer
	for i := range outputs {
		grade := d.Command("grade", entry, "--rules", testbed.RulesFile(t, patientRules()), "--dataset", testbed.Dataset(t))
		grade.Stdout, grade.Stderr = &outputs[i], &outputs[i]
		testbed.Must(t, grade.Start())
		defer func() {
			_ = grade.Wait()
			expectText(t, outputs[i].String(), "12 of 12 MLPs passed")
		}()
	}
	expectText(t, d.Run("report", "first", "--wait"), "12 of 12 MLPs passed")
	databaseOf(t, d.Site).expect("3", `SELECT count(*) FROM `+steadyAttempts+` a`)
	if second := d.Try("serve"); second.Status != 2 || !strings.Contains(second.Stderr, "another daemon") {
		t.Errorf("a second daemon on one state folder: %+v", second)
	}
}
