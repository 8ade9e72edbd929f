//go:build long

package guards

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"graderd/internal/contest"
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

func TestLosingContainerdOrAShimIsOurFault(t *testing.T) {
	for _, c := range []struct {
		name, process string
		itsParent     bool
		predict       string
	}{
		{"containerd", "containerd --config", false, "time.sleep(1000)"},
		{"the meter's shim", "graderd_worker.meter", true, "time.sleep(1000)"},
		{"the estimator's shim", "graderd_worker.harness", true, "while True: print(); time.sleep(0.001)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := ownRig(t)
			job := r.job(t, entry{mlps: 2, predict: "if mlp.seed:\n    " + c.predict})
			job.Progress = func(done int) {
				if done > 1 {
					return
				}
				stat, err := testbed.Processes(r.config, c.process)[0].Stat()
				testbed.Must(t, err)
				if c.itsParent {
					stat.PID = stat.PPID
				}
				testbed.Must(t, syscall.Kill(stat.PID, syscall.SIGKILL))
			}
			if outcome, err := grader.RunShard(t.Context(), r.Host, job); err == nil {
				t.Errorf("got the verdict %s: %s", outcome.Results[1].Reason, outcome.Results[1].Message)
			}
		})
	}
}
