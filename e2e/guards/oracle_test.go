package guards

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/cpython"
	"graderd/internal/grader"
	"graderd/internal/rulebook"
	"graderd/internal/testbed"
	"graderd/sandbox"
)

func TestEachRoundBillsAndScoresAsInProcessFlopscope(t *testing.T) {
	r := newRig(t)
	for _, name := range rulebook.BuiltIn() {
		for _, example := range []string{"mean_propagation", "covariance_propagation", "monte_carlo"} {
			t.Run(name+"/"+example, func(t *testing.T) {
				t.Parallel()
				source, err := os.ReadFile(testbed.Path("examples", example, "estimator.py"))
				testbed.Must(t, err)
				job := r.job(t, entry{
					files: map[string]string{"estimator.py": string(source)},
					rules: func(r *contest.Rulebook) {
						rules, _ := rulebook.Named(name)
						// Time bears on neither figure, and a slow host must not fail the example.
						rules.WallLimit, rules.SetupTimeout, rules.ResidualLimit, rules.Lambda = r.WallLimit, r.SetupTimeout, r.ResidualLimit, 0
						*r = rules
					},
				})
				got := want(t, runThroughNoise(t, r, job).Run, contest.OK)[0]
				flops, mse := r.inProcess(t, job)
				if got.Measurement.FLOPs != flops || !(math.Abs(got.FinalMSE/mse-1) < 1e-6) {
					t.Errorf("got %d FLOPs and an MSE of %v; in-process they are %d and %v", got.Measurement.FLOPs, got.FinalMSE, flops, mse)
				}
				t.Logf("%d FLOPs; the MSEs differ by %.1g", flops, got.FinalMSE/mse-1)
			})
		}
	}
}

// inProcess runs the job's estimator in one container with the meter's libraries, and none of the meter's code.
func (r rig) inProcess(t *testing.T, job grader.Job) (flops int64, mse float64) {
	t.Helper()
	out := r.withLibrary(t, job, testdata(t, "oracle.py"), "/weights/mlp", fmt.Sprint(job.Rules.Width), fmt.Sprint(job.Rules.Depth), fmt.Sprint(job.Rules.FLOPBudget))
	if _, err := fmt.Sscan(out, &flops, &mse); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return flops, mse
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	testbed.Must(t, err)
	return string(text)
}

// withLibrary runs a script that may import in-process flopscope and the job's files, and returns what it printed.
func (r rig) withLibrary(t *testing.T, job grader.Job, script string, args ...string) string {
	t.Helper()
	slot, err := r.TakeSlot(t.Context(), 1)
	testbed.Must(t, err)
	defer slot.Release()
	weights := testbed.Dir(t)
	testbed.Must(t, os.Link(job.MLPs[0].WeightsPath, filepath.Join(weights, "mlp")))
	python, _ := cpython.Named(job.Rules.Python)
	var out, log bytes.Buffer
	container, err := r.Runtime.Start(t.Context(), sandbox.Spec{
		Image: r.Image, Dir: "/submission", UID: 65534, Cores: slot.Cores, Memory: 4 << 30, Tasks: 1, Stdout: &out, Stderr: &log,
		Args: append([]string{python.Program(), "-c", script}, args...),
		Env:  []string{"PYTHONPATH=/opt/graderd:/opt/flopscope:/opt/libraries", "OPENBLAS_NUM_THREADS=1"},
		Mounts: []sandbox.Mount{
			{Source: job.Submission, Target: "/submission"},
			{Source: weights, Target: "/weights"},
			{Source: testbed.Path("metering", "python"), Target: "/opt/graderd"},
			{Source: r.Image.Wheels("meter-" + job.Rules.Flopscope), Target: "/opt/flopscope"},
			{Source: r.Image.Wheels("meter"), Target: "/opt/libraries", Executable: true},
		},
	})
	testbed.Must(t, err)
	defer container.Remove()
	container.Drain()
	if status, err := container.Wait(); status != 0 {
		t.Fatalf("status %d, %v: %s%s", status, err, &out, &log)
	}
	return out.String()
}
