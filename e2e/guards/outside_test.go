package guards

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/filecache"
	"graderd/internal/grader"
	"graderd/internal/testbed"
)

// waitForASignal makes the first worker show that it is there, and wait. The signaller spares later ones.
const waitForASignal = `if not os.path.exists("/submission/spared"):
    open("/scratch/waiting", "w").close()
    time.sleep(1000)`

// signalOnce sends a signal to a worker's process, once its estimator waits for one.
func (r rig) signalOnce(t *testing.T, job grader.Job, process string, signal syscall.Signal) {
	t.Helper()
	testbed.Eventually(t, "the estimator waits", func() bool {
		for _, p := range testbed.Processes(r.config, "graderd_worker.harness") {
			if _, err := os.Stat(filepath.Join("/proc", strconv.Itoa(p.PID), "root/scratch/waiting")); err == nil {
				return true
			}
		}
		return false
	})
	testbed.Must(t, os.WriteFile(filepath.Join(job.Submission, "spared"), nil, 0o644))
	testbed.Must(t, syscall.Kill(testbed.Processes(r.config, process)[0].PID, signal))
}

func TestAnEndingFromOutsideIsNeverTheEntrys(t *testing.T) {
	r := soleRig(t)
	const harness, meter = "graderd_worker.harness", "graderd_worker.meter"
	for _, c := range []struct {
		name, process string
		signal        syscall.Signal
		entry         entry
	}{
		{"a kill on import", harness, syscall.SIGKILL, entry{top: waitForASignal}},
		{"a kill in setup", harness, syscall.SIGKILL, entry{setup: waitForASignal}},
		{"a kill in predict", harness, syscall.SIGKILL, entry{predict: waitForASignal}},
		{"an interrupt in setup", harness, syscall.SIGINT, entry{setup: waitForASignal}},
		{"an interrupt of the meter", meter, syscall.SIGINT, entry{predict: waitForASignal}},
		{"a stop in predict", harness, syscall.SIGSTOP, entry{predict: waitForASignal, rules: func(r *contest.Rulebook) { r.WallLimit = seconds(2) }}},
	} {
		t.Run(c.name, func(t *testing.T) {
			job, done := r.job(t, c.entry), make(chan error)
			var outcome contest.Outcome
			go func() {
				var err error
				outcome, err = grader.RunShard(t.Context(), r.Host, job)
				done <- err
			}()
			r.signalOnce(t, job, c.process, c.signal)
			testbed.Must(t, <-done)
			if flag := want(t, outcome.Run, contest.OK)[0].Flag; flag != "" || len(outcome.Discarded) != 1 {
				t.Fatalf("the flag is %q, and %d runs were discarded", flag, len(outcome.Discarded))
			}
			mustSay(t, outcome.Discarded[0].Disturbance, "may not be the entry's doing")
		})
	}
}

func TestAFeignedKillRunsOnceMoreAndThenStandsWithAFlag(t *testing.T) {
	r := newRig(t)
	outcome := r.run(t, entry{setup: "os._exit(137)"})
	if f := outcome.Failure; f == nil || f.Reason != contest.SetupFailed || !strings.Contains(f.Flag, "as if killed") || len(outcome.Discarded) != 1 {
		t.Errorf("in setup: got %+v after %d runs", f, len(outcome.Discarded))
	}
	outcome = r.run(t, entry{mlps: 3, predict: "if mlp.seed != 1: os._exit(137)"})
	results := want(t, outcome.Run, contest.Crashed, contest.OK, contest.Crashed)
	if results[0].Flag == "" || results[1].Flag != "" || results[2].Flag == "" || len(outcome.Discarded) != 1 {
		t.Errorf("in predict: got %+v after %d runs", results, len(outcome.Discarded))
	}
	if outcome = r.run(t, entry{setup: "os._exit(3)"}); outcome.Failure.Flag != "" || len(outcome.Discarded) > 0 {
		t.Errorf("a plain exit: got %+v", outcome)
	}
}

func TestWeightsDamagedWhileAShardRunsAreNeverScored(t *testing.T) {
	r := newRig(t)
	job := r.job(t, entry{mlps: 2})
	job.Progress = func(int) { testbed.Must(t, testbed.Damage(job.MLPs[1].WeightsPath)) }
	if outcome, err := grader.RunShard(t.Context(), r.Host, job); !errors.Is(err, filecache.ErrCorrupt) || len(outcome.Results) > 0 {
		t.Errorf("got %v and %+v", err, outcome)
	}
}

// The kernel tells whoever maps a file how many of its pages are cached, and how many are in frequent use.
const lookAtPages = `import glob, mmap
path = glob.glob("/usr/lib/*/libstdc++.so.*.*")[0]
with open(path, "rb") as file:
    pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    sum(pages[::4096])
    print(*(line.split(path)[1] for line in open("/proc/self/numa_maps") if path in line), end="")
    for _ in range(3):
        file.seek(0)
        file.read()
print(os.stat(path).st_ino, os.stat("/opt/graderd").st_ino, os.stat("/opt/flopscope").st_ino)`

func TestAWorkerLeavesNoMarkOnSharedFilesAndSharesNoneWithTheOtherKind(t *testing.T) {
	r := soleRig(t)
	look := func(sealed bool) (pages string, inodes []string) {
		job := r.job(t, entry{predict: lookAtPages})
		job.Sealed = sealed
		pages, rest, _ := strings.Cut(want(t, runTogether(t, r, job)[0].Run, contest.OK)[0].Measurement.Output, "\n")
		return pages, strings.Fields(rest)
	}
	before, public := look(false)
	after, _ := look(false)
	if _, sealed := look(true); len(sealed) != 3 || slices.ContainsFunc(sealed, func(inode string) bool { return slices.Contains(public, inode) }) {
		t.Errorf("the inodes are %v and %v", public, sealed)
	}
	if !strings.Contains(before, "kernelpagesize") || before != after {
		t.Errorf("one worker saw%s, and the next%s", before, after)
	}
}
