package bench

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"graderd/internal/testbed"
)

// whest runs the reference on zeros. It keeps its own import of the dataset in home.
func whest(runner, data, home string, mlps int) *exec.Cmd {
	command := exec.Command(testbed.Path(".venv", "bin", "whest"), "run", "--runner", runner, "--format=json", "--max-threads=1",
		"--setup-timeout=120", "--estimator", example("zeros"), "--dataset", data, fmt.Sprint("--n-mlps=", mlps))
	command.Env = append(os.Environ(), "HF_HOME="+home)
	return command
}

func BenchmarkFirstZeros(b *testing.B) {
	data, home := realData(b, 10), testbed.Dir(b)
	var first series
	for range 3 {
		first = append(first, seconds(b, grade(testbed.NewSite(b, "grading.cores=0"), example("zeros"), data, 10)))
	}
	// The reference takes minutes, and runs once.
	compare("first run of 10 MLPs", "s", "whest local", series{seconds(b, whest("local", data, home, 10))}, "graderd", first)
}

// BenchmarkFurtherZeros takes a further shard of ten MLPs, which brings a worker's start and removal with it.
func BenchmarkFurtherZeros(b *testing.B) {
	data, home := realData(b, 3), testbed.Dir(b)
	testbed.Succeed(b, whest("local", data, home, 1))
	more, site := realData(b, 30), testbed.NewSite(b)
	testbed.Succeed(b, grade(site, example("zeros"), more, 30))
	took := func(mlps int) float64 { return seconds(b, onOneCore(grade(site, example("zeros"), more, mlps))) }
	var ours series
	for range repeats {
		ours = append(ours, 1000*(took(30)-took(10))/20)
	}
	for _, runner := range []string{"local", "subprocess"} {
		b.Run(runner, func(b *testing.B) {
			theirs := 1000 * (seconds(b, whest(runner, data, home, 3)) - seconds(b, whest(runner, data, home, 1))) / 2
			compare("a further MLP", "ms", "whest "+runner, series{theirs}, "graderd", ours)
		})
	}
}
