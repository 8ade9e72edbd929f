//go:build long

package e2e

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/report"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
)

func TestNativeCodeBuiltForTheOfficialGraderRuns(t *testing.T) {
	t.Parallel()
	entry, rules := testbed.Dir(t), patientRules()
	testbed.Must(t, os.CopyFS(entry, os.DirFS("testdata/native")))
	machine := strings.TrimSpace(testbed.Succeed(t, exec.Command("uname", "-m")))
	for file, flags := range map[string]string{
		"extension.cpython-310-" + machine + "-linux-gnu.so": "-shared -DEXTENSION", "library.so": "-shared", "program": "",
	} {
		testbed.Succeed(t, exec.Command("g++", append(strings.Fields(flags), "-fPIC", "-fopenmp", "-o", filepath.Join(entry, file), "testdata/native/answer.cpp")...))
	}
	phase1, _ := rulebook.Named("v1-phase1")
	rules.Python, rules.PurePython = phase1.Python, false
	site := testbed.NewSite(t)
	var r report.Report
	site.JSON(&r, "grade", entry, "--rules", testbed.RulesFile(t, rules), "--dataset", testbed.Dataset(t), "--n-mlps=1")
	if mlp := r.Results.MLPs[0]; mlp.Reason != contest.OK || mlp.Output != "42 42 42\n" {
		t.Errorf("%s: %s%s", mlp.Reason, mlp.Message, mlp.Output)
	}
}

func TestARoundBillsTheSecondsOfItsStandardHostEverywhere(t *testing.T) {
	t.Parallel()
	d, rules := testbed.StartDaemon(t, "grading.max_faults=1"), patientRules()
	d.CreateRound("one", rules, "--public=full:0")
	expectText(t, d.Run("round", "show", "one"), "the first one that grades")
	entry := testbed.Entry(t, "if mlp.seed < 0: import numpy", "for _ in range(500): sorted(map(str, range(1000)))")
	expectText(t, d.Run("submit", entry, "--round=one", "--participant=team-a", "--id=first", "--wait"),
		"billed in its seconds", "the hosts measured", "Setup time", "numpy is imported at estimator.py line 7")

	_, text := fetchURL(t, d.URL+"/rounds/one/rules.toml")
	downloaded, err := rulebook.Parse([]byte(text), []string{rules.Flopscope})
	testbed.Must(t, err)
	var hosts []contest.HostState
	d.JSON(&hosts, "hosts")
	if h := hosts[0]; h.CPU == "" || h.Memory == 0 || h.Speed == 0 || downloaded.ReferenceSpeed == 0 || downloaded.ReferenceGFLOPS == 0 {
		t.Fatalf("the host is %+v, and the rules are %+v", h, downloaded)
	}

	// To a standard host that is a tenth as fast, the same work is ten times as long.
	downloaded.ReferenceSpeed, downloaded.ReferenceVaried = downloaded.ReferenceSpeed/10, 0
	far := testbed.RulesFile(t, downloaded)
	grade := []string{"grade", entry, "--rules", far, "--dataset", testbed.Dataset(t), "--n-mlps=1", "--json"}
	for _, printed := range []string{d.Run(grade...), testbed.Succeed(t, testbed.Unprivileged(t, "graderd", append(grade, "--no-sandbox")...))} {
		var r report.Report
		testbed.Must(t, json.Unmarshal([]byte(printed), &r))
		mlp := r.Results.MLPs[0]
		work := min(mlp.Measured.Residual, mlp.Measured.CPU)
		want := mlp.Measured.Residual - work + work*mlp.Measured.Machine.Speed/downloaded.ReferenceSpeed
		if work == 0 || math.Abs(mlp.Billed.Residual/want-1) > 1e-9 || mlp.Residual != mlp.Billed.Residual {
			t.Errorf("billed %+v for %+v at %+v", mlp.Billed, mlp.Measured, mlp.Measured.Machine)
		}
	}

	downloaded.ReferenceSpeed /= 10 // or a host that slows down would come within reach
	d.CreateRound("far", downloaded, "--public=full:0")
	d.Run("submit", entry, "--round=far", "--participant=team-a", "--id=second")
	databaseOf(t, d.Site).await("parked", `SELECT state FROM gradings WHERE submission = 'second'`)
	expectText(t, d.Run("queue"), "no host is within 3 times the reference_speed of round far")
}
