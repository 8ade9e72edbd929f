package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"graderd/internal/cpython"
	"graderd/internal/dataset"
	"graderd/internal/host"
	"graderd/internal/report"
	"graderd/internal/testbed"
)

// metersAllocator gives a floor the meter's settings, which could otherwise hide the cost of metering.
const metersAllocator = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4294967296:glibc.malloc.hugetlb=1"

// A timing is one predict() on one side.
type timing struct {
	Wall, Residual float64
	FLOPs          int64
}

// A rig runs the benchmark's own entries on each side, with the same Python, wheels, weights and core.
type rig struct {
	b       *testing.B
	site    *testbed.Site
	data    string
	mlps    int
	weights []string // each MLP's file and seed
}

// newRig measures the last of so many MLPs. Any before it warm the side up.
func newRig(b *testing.B, mlps int) rig {
	r := rig{b: b, mlps: mlps, site: testbed.NewSite(b, "grading.cores=0"), data: realData(b, 10)}
	data, err := dataset.Open(b.Context(), r.data, dataset.Options{CacheDir: r.site.Config.CacheDir})
	testbed.Must(b, err)
	suite, err := data.Import(b.Context(), dataset.Range{Split: "public", Count: mlps})
	testbed.Must(b, err)
	for _, mlp := range suite {
		r.weights = append(r.weights, mlp.WeightsPath, fmt.Sprint(mlp.Seed))
	}
	return r
}

func (r rig) graderd(estimator string) (timing, float64) {
	var graded report.Report
	testbed.Must(r.b, json.Unmarshal([]byte(testbed.Succeed(r.b, grade(r.site, estimator, r.data, r.mlps))), &graded))
	mlp := graded.Results.MLPs[r.mlps-1]
	if mlp.Message != "" {
		r.b.Fatal(mlp.Message)
	}
	var operations int64
	for _, operation := range mlp.Measured.Operations {
		operations += operation.Calls
	}
	return timing{mlp.Wall, mlp.Residual, mlp.FLOPs}, float64(operations)
}

// python is the image's interpreter with one side's wheels. It also gets pyzmq.
func (r rig) python(side string, core int, args ...string) *exec.Cmd {
	image := host.ImageOf(r.site.Config)
	zmq := testbed.Shared("pyzmq")
	if _, err := os.Stat(zmq); err != nil {
		testbed.Succeed(r.b, exec.Command(testbed.Path(".venv", "bin", "pip"), "install", "--only-binary=:all:", "--python-version", cpython.Official().Name, "--target", zmq,
			"--constraint", testbed.Path("requirements-dev.txt"), "pyzmq"))
	}
	path := []string{testbed.Path("metering", "python"), image.Wheels(side + "-" + rules().Flopscope), image.Wheels(side), zmq}
	command := exec.Command("taskset", append([]string{"--cpu-list", fmt.Sprint(core), filepath.Join(string(image), "root", cpython.Official().Program()), "-B"}, args...)...)
	command.Env = append(os.Environ(), "PYTHONPATH="+strings.Join(path, ":"), "FLOPSCOPE_MAX_ARRAY_BYTES=4294967296", "FLOPSCOPE_MAX_ARRAY_COUNT=10000000")
	return command
}

func (r rig) peer(side, estimator string, environment ...string) timing {
	command := r.python(side, 0, append([]string{"peer.py", estimator, fmt.Sprint(rules().FLOPBudget)}, r.weights...)...)
	command.Env = append(command.Env, environment...)
	var timings []timing
	testbed.Must(r.b, json.Unmarshal([]byte(testbed.Succeed(r.b, command)), &timings))
	return timings[r.mlps-1]
}

func (r rig) floor(estimator string) timing { return r.peer("meter", estimator) }

// zeroMQ is the stock client on core 0 and the stock server on a core of the caller's choice.
func (r rig) zeroMQ(estimator string, serverCore int) timing {
	url := "ipc://" + filepath.Join(testbed.Dir(r.b), "socket")
	server := r.python("meter", serverCore, "-m", "flopscope_server", "--url", url)
	testbed.Must(r.b, server.Start())
	defer func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}()
	return r.peer("estimator", estimator, "FLOPSCOPE_SERVER_URL="+url)
}

// race runs an entry on graderd and on the peers, by turns. It returns each side's timings, and the count of operations.
func (r rig) race(estimator string, times int, peers ...string) (wall, residual map[string]series, operations float64) {
	wall, residual = map[string]series{}, map[string]series{}
	for range times {
		var ours timing
		ours, operations = r.graderd(estimator)
		timings := map[string]timing{"graderd": ours}
		for _, name := range peers {
			timings[name] = map[string]func() timing{
				"floor":              func() timing { return r.floor(estimator) },
				"tuned floor":        func() timing { return r.peer("meter", estimator, "GLIBC_TUNABLES="+metersAllocator) },
				"bare numpy":         func() timing { return r.peer("meter", estimator, "BARE_NUMPY=1") },
				"tuned bare numpy":   func() timing { return r.peer("meter", estimator, "BARE_NUMPY=1", "GLIBC_TUNABLES="+metersAllocator) },
				"ZeroMQ":             func() timing { return r.zeroMQ(estimator, 1) },
				"ZeroMQ on one core": func() timing { return r.zeroMQ(estimator, 0) },
			}[name]()
		}
		for name, t := range timings {
			if (t.FLOPs == ours.FLOPs) == strings.HasSuffix(name, "numpy") {
				r.b.Errorf("%s billed %d FLOPs, and graderd %d", name, t.FLOPs, ours.FLOPs)
			}
			wall[name], residual[name] = append(wall[name], t.Wall), append(residual[name], t.Residual)
		}
	}
	return wall, residual, operations
}

func BenchmarkSmallOperations(b *testing.B) {
	wall, residual, operations := newRig(b, 1).race(entry("small_operations"), repeats, "floor", "ZeroMQ", "ZeroMQ on one core")
	for name := range wall {
		for i := range wall[name] {
			wall[name][i] *= 1e6 / operations
			residual[name][i] *= 1e6 / operations
		}
	}
	for _, peer := range []string{"ZeroMQ", "ZeroMQ on one core"} {
		compare("an operation", "µs", peer, wall[peer], "graderd", wall["graderd"])
		compare("its residual time", "µs", "graderd", residual["graderd"], peer, residual[peer])
	}
	compare("an operation", "µs", "graderd", wall["graderd"], "floor", wall["floor"])
}

func BenchmarkNeverRepeating(b *testing.B) {
	r, wall := newRig(b, 1), map[bool]series{}
	for i := range 6 * repeats {
		on := i%4 == 0 || i%4 == 3
		r.site.Set(fmt.Sprint("grading.price_once=", on))
		took, _ := r.graderd(entry("never_repeats"))
		wall[on] = append(wall[on], took.Wall)
	}
	compare("20,000 operations that never repeat", "s", "pricing once", wall[true], "pricing all", wall[false])
}

func BenchmarkLargeOperations(b *testing.B) {
	r := newRig(b, 2)
	for _, name := range []string{"covariance_propagation", "monte_carlo"} {
		wall, _, _ := r.race(example(name), repeats, "floor", "tuned floor")
		for _, peer := range []string{"floor", "tuned floor"} {
			compare(name, "s", "graderd", wall["graderd"], peer, wall[peer])
		}
	}
}

func BenchmarkLeader(b *testing.B) {
	peers := []string{"ZeroMQ", "floor", "tuned floor", "bare numpy", "tuned bare numpy"}
	wall, _, operations := newRig(b, 1).race(entry("leader"), 3, peers...)
	for _, peer := range peers {
		compare(fmt.Sprintf("a leader's %.0f operations", operations), "s", peer, wall[peer], "graderd", wall["graderd"])
	}
}

var hoard = flag.Int("hoard", 6, "the GiB of buffers that the leader keeps in BenchmarkLeadersMemory")

func BenchmarkLeadersMemory(b *testing.B) {
	source, err := os.ReadFile(entry("leader"))
	testbed.Must(b, err)
	dir := filepath.Dir(testbed.File(b, "estimator.py", string(source)))
	testbed.Must(b, os.WriteFile(filepath.Join(dir, "hoard"), fmt.Append(nil, *hoard), 0o644))
	oneWorker := rules()
	oneWorker.ShardSize = 20
	var graded report.Report
	testbed.NewSite(b).JSON(&graded, "grade", dir, "--rules", testbed.RulesFile(b, oneWorker), "--dataset", realData(b, 30), "--n-mlps=20")
	if graded.Results.Failed > 0 {
		b.Errorf("%d MLPs failed", graded.Results.Failed)
	}
	peak := func(mlp int) series { return series{float64(graded.Results.MLPs[mlp].Measured.PeakArrayMemory >> 20)} }
	compare("the meter's peak", "MiB", "after 20 MLPs", peak(19), "after the first", peak(0))
}
