package guards

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/testbed"
	"graderd/metering"
)

func TestStateAndArraysOutliveTheirWindowInEveryVersion(t *testing.T) {
	r := newRig(t)
	for _, version := range metering.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			outcome := r.run(t, entry{
				mlps: 3, rules: func(r *contest.Rulebook) { r.Flopscope = version },
				setup: `self.calls, self.total, self.random = 0, fnp.full(4, 7.0), fnp.random.default_rng(0)
self.large = fnp.ones((400, 400))
self.large @ self.large`,
				predict: `assert self.calls == mlp.seed and self.total.tolist() == [7.0 + mlp.seed] * 4
assert self.random.standard_normal(3).shape == (3,)
self.calls, self.total = self.calls + 1, self.total + 1`,
			})
			results := want(t, outcome.Run, contest.OK, contest.OK, contest.OK)
			if len(outcome.Setups) != 1 || outcome.Setups[0].FLOPs < testbed.Rules().FLOPBudget || results[0].Measurement.FLOPs != results[2].Measurement.FLOPs {
				t.Errorf("the setups were %+v, and the MLPs billed %d and %d", outcome.Setups, results[0].Measurement.FLOPs, results[2].Measurement.FLOPs)
			}
		})
	}
}

func TestEachShardHasANewWorkerAndRepeatsExactly(t *testing.T) {
	r := newRig(t)
	job := r.job(t, entry{
		mlps: 5, rules: func(r *contest.Rulebook) { r.ShardSize = 2 },
		setup: "self.calls = 0", predict: "assert self.calls == mlp.seed % 2\nself.calls += 1\nassert not sys.flags.hash_randomization",
	})
	var done int
	job.Progress = func(n int) { done = n }
	run, err := grader.Grade(t.Context(), r.Host, job)
	testbed.Must(t, err)
	for i, result := range want(t, run, contest.OK, contest.OK, contest.OK, contest.OK, contest.OK) {
		if result.Position != i || done != 5 {
			t.Errorf("result %d has position %d, and the progress ended at %d", i, result.Position, done)
		}
	}
}

func TestWritesToTheWeightsReachNeitherTheFileNorTheNextMLP(t *testing.T) {
	r := newRig(t)
	job := r.job(t, entry{mlps: 2, predict: `w = mlp.weights[0]
assert float(fnp.sum(w * w)) > 0
fnp.multiply(w, 0.0, out=w)
assert float(fnp.sum(w * w)) == 0`})
	before, err := os.ReadFile(job.MLPs[0].WeightsPath)
	testbed.Must(t, err)
	want(t, runTogether(t, r, job)[0].Run, contest.OK, contest.OK)
	if after, _ := os.ReadFile(job.MLPs[0].WeightsPath); !bytes.Equal(before, after) {
		t.Error("the file changed")
	}
}

func TestHelperModulesMayHaveAnyName(t *testing.T) {
	names := []string{"harness", "link", "loader", "errors", "server", "transport", "utils", "zmq", "msgpack", "graderd_worker", "numpy", "nested/deep"}
	files := map[string]string{"data/table.txt": "7", "tricks.py": ""}
	for _, name := range names {
		files[name+".py"] = "MINE = True"
	}
	newRig(t).passes(t, entry{
		files: files, setup: `assert open(context.submission_dir + "/data/table.txt").read() == "7"`,
		predict: "import importlib\nfor name in '" + strings.Join(names, " ") + "'.replace('/', '.').split(): assert importlib.import_module(name).MINE, name",
	})
}

func TestTheClassIsChosenAsTheReferenceChoosesIt(t *testing.T) {
	class := func(name string) string {
		return "class " + name + "(BaseEstimator):\n    def predict(self, mlp, budget): raise ValueError('chose " + name + "')\n"
	}
	const imports = "from whestbench.sdk import BaseEstimator\n"
	r := newRig(t)
	for name, c := range map[string]struct{ source, class, says string }{
		"the only one":          {class("Mine") + "Alias = Mine", "", "chose Mine"},
		"Estimator among many":  {class("First") + class("Estimator") + class("Last"), "", "chose Estimator"},
		"the manifest's":        {class("Estimator") + class("Named"), "Named", "chose Named"},
		"not an imported one":   {"from helper import Imported\n" + class("Mine"), "", "chose Mine"},
		"several":               {class("A") + class("B"), "", "several estimators (A, B)"},
		"a name that is absent": {class("Estimator"), "Named", "named Named"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := r.job(t, entry{files: map[string]string{"estimator.py": imports + c.source, "helper.py": imports + class("Imported")}})
			job.Entry.Class = c.class
			if outcome := runTogether(t, r, job)[0]; outcome.Failure != nil {
				mustSay(t, outcome.Failure.Message, c.says)
			} else {
				mustSay(t, outcome.Results[0].Message, c.says)
			}
		})
	}
}

func TestAWorkerGetsAllOfItsRoundsCores(t *testing.T) {
	r := newRig(t)
	job := r.job(t, entry{predict: "assert len(os.sched_getaffinity(0)) == 2\na = fnp.ones((200, 200))\nassert float((a @ a)[0, 0]) == 200"})
	job.Cores = 2
	want(t, runTogether(t, r, job)[0].Run, contest.OK)
}
