package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"graderd/internal/report"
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

// BenchmarkFurtherZeros takes two further shards of ten MLPs, each with its worker's start and removal.
func BenchmarkFurtherZeros(b *testing.B) {
	data, home := realData(b, 3), testbed.Dir(b)
	testbed.Succeed(b, whest("local", data, home, 1))
	more, site, clocked := realData(b, 30), testbed.NewSite(b), testbed.Entry(b, "print(time.monotonic(), end='')")
	ours := func() float64 {
		var graded report.Report
		testbed.Must(b, json.Unmarshal([]byte(testbed.Succeed(b, onOneCore(grade(site, clocked, more, 30)))), &graded))
		at := func(mlp int) float64 {
			seconds, err := strconv.ParseFloat(graded.Results.MLPs[mlp].Output, 64)
			testbed.Must(b, err)
			return seconds
		}
		return 1000 * (at(29) - at(9)) / 20
	}
	ours()
	for runner, turns := range map[string]int{"local": 3, "subprocess": 1} {
		b.Run(runner, func(b *testing.B) {
			var theirs, mine series
			for range turns {
				mine = append(mine, ours(), ours())
				theirs = append(theirs, 1000*(seconds(b, whest(runner, data, home, 3))-seconds(b, whest(runner, data, home, 1)))/2)
			}
			compare("a further MLP", "ms", "whest "+runner, theirs, "graderd", mine)
		})
	}
}
