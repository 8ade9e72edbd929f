// Package guards tests what an entry can and cannot do in real workers. The tests that run in parallel
// share one host, whose slots keep them off each other's cores.
package guards

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/host"
	"graderd/internal/submission"
	"graderd/internal/testbed"
)

var slowdown = flag.Float64("slowdown", 1, "stretch time limits by this `factor`, as under emulation")

func seconds(s float64) float64 { return s * *slowdown }

func TestMain(m *testing.M) { testbed.Main(m) }

// A rig is a host, which must be left clean.
type rig struct {
	*host.Host
	config config.Config
}

var sharedHost = testbed.Host(openHost)

func openHost(ctx context.Context, c config.Config, log *zap.Logger) (*host.Host, error) {
	h, err := host.Open(ctx, c, log)
	if err == nil && *slowdown > 1 {
		h.SampleInterval = time.Duration(seconds(float64(contest.SampleInterval)))
	}
	return h, err
}

// newRig is the shared host, for a test that does not mind neighbours.
func newRig(t *testing.T) rig {
	t.Parallel()
	return soleRig(t)
}

// soleRig is the shared host, for a test that holds its cores or looks for its processes.
func soleRig(t *testing.T) rig {
	h, c := sharedHost(t)
	return rig{h, c}
}

// ownRig is for a test that harms its host, or needs other settings.
func ownRig(t *testing.T, changes ...func(*config.Config)) rig {
	t.Helper()
	c := testbed.Config(t)
	for _, change := range changes {
		change(&c)
	}
	testbed.ShareCalibrations(t, c.RunDir)
	h, err := openHost(t.Context(), c, zap.NewNop())
	testbed.Must(t, err)
	t.Cleanup(func() { testbed.Must(t, errors.Join(testbed.CheckNoWorkers(c), h.Close())) })
	return rig{h, c}
}

// An entry is the parts of an estimator. Unless predict returns, the result is all halves.
type entry struct {
	top, setup, predict, teardown string
	files                         map[string]string
	rules                         func(*contest.Rulebook)
	mlps                          int
}

func (e entry) source() string {
	indent := func(body string) string { return strings.ReplaceAll("\n"+body, "\n", "\n        ") }
	return `import os, sys, time
import flopscope, flopscope.numpy as fnp
from whestbench import BaseEstimator
from tricks import *
` + fmt.Sprintf("SECOND = %g\n", *slowdown) + e.top + `
class Estimator(BaseEstimator):
    def setup(self, context):` + indent(e.setup+"\npass") + `
    def predict(self, mlp, budget):` + indent(e.predict+"\nreturn fnp.full((mlp.depth, mlp.width), 0.5, dtype=fnp.float32)") + `
    def teardown(self):` + indent(e.teardown+"\npass") + "\n"
}

func impure(r *contest.Rulebook) { r.PurePython = false }

func gated(r *contest.Rulebook) { r.ResidualLimit = contest.Limit(seconds(0.4)) }

// job has time limits that a busy machine does not reach, unless the entry's rules say otherwise.
// An MLP's seed is its position, and its truth is all ones.
func (r rig) job(t *testing.T, e entry) grader.Job {
	t.Helper()
	job := grader.Job{Rules: testbed.Rules(), Cores: 1, Submission: testbed.Dir(t), Entry: submission.Entry{File: "estimator.py"}}
	job.Rules.WallLimit, job.Rules.SetupTimeout, job.Rules.ResidualLimit = seconds(90), seconds(30), contest.Limit(seconds(30))
	if e.rules != nil {
		e.rules(&job.Rules)
	}
	for _, files := range []map[string]string{{"estimator.py": e.source(), "tricks.py": testdata(t, "tricks.py")}, e.files} {
		for name, text := range files {
			path := filepath.Join(job.Submission, name)
			testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			testbed.Must(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	mlp := r.mlp(t, job.Rules)
	for mlp.Seed = range int64(max(1, e.mlps)) {
		job.MLPs = append(job.MLPs, mlp)
	}
	return job
}

func (r rig) mlp(t *testing.T, rules contest.Rulebook) contest.MLP {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	weights := make([]float32, rules.Depth*rules.Width*rules.Width)
	for i := range weights {
		weights[i] = float32(random.NormFloat64() * math.Sqrt(2/float64(rules.Width)))
	}
	path := filepath.Join(r.WorkDir, fmt.Sprint("weights-", rand.Uint64()))
	testbed.Must(t, os.WriteFile(path, contest.FloatBytes(weights), 0o444))
	truth := slices.Repeat([]float32{1}, rules.Depth*rules.Width)
	sum := fmt.Sprintf("%x", sha256.Sum256(contest.FloatBytes(weights)))
	return contest.MLP{WeightsPath: path, WeightsSHA256: sum, Truth: truth, FinalTruth: truth[:rules.Width]}
}

func (r rig) run(t *testing.T, e entry) contest.Outcome {
	t.Helper()
	return runThroughNoise(t, r, r.job(t, e))
}

// want checks the reason of each MLP, and returns their results.
func want(t *testing.T, run contest.Run, reasons ...contest.Reason) []contest.Result {
	t.Helper()
	if run.Failure != nil || len(run.Results) != len(reasons) {
		t.Fatalf("got %d results and the failure %+v, want %v", len(run.Results), run.Failure, reasons)
	}
	for i, r := range run.Results {
		if r.Reason != reasons[i] {
			r.Measurement.Operations = nil
			t.Fatalf("MLP %d: got %s, want %s: %s\n%+v\n%+v", i, r.Reason, reasons[i], r.Message, r.Measurement, r.Measurement.Exception)
		}
	}
	return run.Results
}

func (r rig) passes(t *testing.T, e entry) []contest.Result {
	t.Helper()
	return want(t, r.run(t, e).Run, slices.Repeat([]contest.Reason{contest.OK}, max(1, e.mlps))...)
}

func mustSay(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q does not say %q", text, part)
	}
}

// A verdictCase is something that an entry does on its first MLP, and the verdict that it gets there.
type verdictCase struct {
	name    string
	predict string
	reason  contest.Reason
	says    string
	rules   func(*contest.Rulebook)
}

// checkVerdicts also checks that a failure scores as zeros, and that the next MLP is unharmed.
func checkVerdicts(t *testing.T, cases []verdictCase) {
	r := newRig(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			first := "if mlp.seed == 0:" + strings.ReplaceAll("\n"+c.predict, "\n", "\n    ")
			results := want(t, r.run(t, entry{predict: first, rules: c.rules, mlps: 2}).Run, c.reason, contest.OK)
			mustSay(t, results[0].Message, c.says)
			if c.reason != contest.OK && results[0].Score != 1 || results[1].FinalMSE != 0.25 {
				t.Errorf("the first score is %v and the second MSE %v", results[0].Score, results[1].FinalMSE)
			}
		})
	}
}

// occupy keeps a container that runs a script on a core until stop, or the end of the test.
// It returns once the script has printed.
func (r rig) occupy(t *testing.T, core int, script string) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		out.CloseWithError(r.RunNumpy(ctx, []int{core}, script, nil, out))
	}()
	stop = func() { cancel(); printed.Close(); <-ended }
	t.Cleanup(stop)
	_, err := printed.Read(make([]byte, 100))
	testbed.Must(t, err)
	return stop
}

const busyLoop = "print(end='.')\nwhile True: pass"

// holdOtherCores leaves the workers only the core that it returns.
func (r rig) holdOtherCores(t *testing.T) (free int, held []int) {
	t.Helper()
	if len(r.Cores) < 2 {
		t.Fatal("this test needs two cores")
	}
	first, err := r.TakeSlot(t.Context(), 1)
	testbed.Must(t, err)
	defer first.Release()
	others, err := r.TakeSlot(t.Context(), len(r.Cores)-1)
	testbed.Must(t, err)
	t.Cleanup(others.Release)
	return first.Cores[0], others.Cores
}

func runTogether(t *testing.T, r rig, jobs ...grader.Job) []contest.Outcome {
	t.Helper()
	outcomes := make([]contest.Outcome, len(jobs))
	var group errgroup.Group
	for i, job := range jobs {
		group.Go(func() (err error) { outcomes[i], err = grader.RunShard(t.Context(), r.Host, job); return err })
	}
	testbed.Must(t, group.Wait())
	return outcomes
}
