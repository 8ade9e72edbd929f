package guards

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/testbed"
)

// runThroughNoise tries again, as the daemon does, when the tests' own machine is too busy.
func runThroughNoise(t *testing.T, r rig, job grader.Job) contest.Outcome {
	t.Helper()
	var discarded []contest.Run
	for attempt := 1; ; attempt++ {
		outcome, err := grader.RunShard(t.Context(), r.Host, job)
		discarded = append(discarded, outcome.Discarded...)
		if !errors.Is(err, grader.ErrTooBusy) || attempt == r.config.Grading.MaxFaults {
			testbed.Must(t, err)
			outcome.Discarded = discarded
			return outcome
		}
	}
}

// robbedRig gives the workers a quarter of one core, until stop.
func robbedRig(t *testing.T) (r rig, stop func()) {
	r = soleRig(t)
	core, _ := r.holdOtherCores(t)
	r.passes(t, entry{}) // calibrates in peace
	thieves := []func(){r.occupy(t, core, busyLoop), r.occupy(t, core, busyLoop), r.occupy(t, core, busyLoop)}
	return r, func() {
		for _, stop := range thieves {
			stop()
		}
	}
}

func TestASleeperOnARobbedCoreEarnsNoSecondRun(t *testing.T) {
	r, _ := robbedRig(t)
	wantNoRerun(t, r, entry{predict: longSleep, rules: gated})
}

func wantNoRerun(t *testing.T, r rig, e entry) {
	t.Helper()
	outcome := r.run(t, e)
	want(t, outcome.Run, contest.ResidualExhausted)
	if len(outcome.Discarded) > 0 {
		t.Errorf("it ran again: %s", outcome.Discarded[0].Disturbance)
	}
}

func TestAnEstimatorsOwnContentionEarnsNoSecondRun(t *testing.T) {
	// The first thread mostly waits for its core, as if it were robbed.
	wantNoRerun(t, newRig(t), entry{rules: func(r *contest.Rulebook) { gated(r); impure(r) }, predict: `for _ in range(7):
    if os.fork() == 0:
        while True: pass
fnp.zeros(1 << 23, dtype=fnp.int8)._fetch_data()  # allowance, so that the client's figure decides
spin(0.15 * SECOND)`})
}

func TestWeightsReadFromDiskDoNotCountAsTheEntrysMemory(t *testing.T) {
	r := newRig(t)
	job := r.job(t, entry{mlps: 4, rules: func(r *contest.Rulebook) { r.Width, r.Depth = 1024, 8 }})
	for i := range job.MLPs {
		job.MLPs[i] = r.mlp(t, job.Rules)
		file, err := os.Open(job.MLPs[i].WeightsPath)
		testbed.Must(t, err)
		testbed.Must(t, errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close()))
	}
	outcome, err := grader.RunShard(t.Context(), r.Host, job)
	testbed.Must(t, err)
	results := want(t, outcome.Run, contest.OK, contest.OK, contest.OK, contest.OK)
	if grown := (results[3].Measurement.PeakArrayMemory - results[0].Measurement.PeakArrayMemory) >> 20; grown >= 32 {
		t.Errorf("the meter's peak grew by %d MiB over three MLPs of 32 MiB", grown)
	}
}

func smallHost(c *config.Config) { c.Grading.MemoryMB = 600 }

func roomy(r *contest.Rulebook) { r.MemoryLimitMB = 2048 }

func TestAHostTooSmallForAnEntrySaysSoAndScoresNothing(t *testing.T) {
	r := ownRig(t, smallHost)
	outcome, err := grader.RunShard(t.Context(), r.Host, r.job(t, entry{predict: `b"x" * (700 << 20)`, rules: roomy}))
	if !errors.Is(err, grader.ErrHostTooSmall) || len(outcome.Results) > 0 {
		t.Fatalf("got %v and %+v", err, outcome)
	}
	mustSay(t, err.Error(), "600 MiB")
}

func TestAnEntryKilledForItsNeighboursMemoryRunsAgainAlone(t *testing.T) {
	r := ownRig(t, smallHost)
	slot, err := r.TakeSlot(t.Context(), 1)
	testbed.Must(t, err)
	stop := r.occupy(t, slot.Cores[0], "import time\nkept = b'x' * (220 << 20)\nprint(end='.')\ntime.sleep(1000)")
	job := r.job(t, entry{mlps: 2, predict: `b"x" * (mlp.seed * 400 << 20)`, rules: roomy})

	// The neighbour leaves once the shard, which has started, is waiting for cores again.
	started, left := make(chan struct{}, 10), make(chan struct{})
	job.Progress = func(int) { started <- struct{}{} }
	go func() {
		defer close(left)
		<-started
		turn := flock.New(filepath.Join(r.config.RunDir, "cores.lock"))
		for range time.Tick(20 * time.Millisecond) {
			if free, _ := turn.TryLock(); turn.Close() != nil || !free || t.Context().Err() != nil {
				break
			}
		}
		stop()
		slot.Release()
	}()
	want(t, runTogether(t, r, job)[0].Run, contest.OK, contest.OK)
	select {
	case <-left:
	default:
		t.Error("the entry passed beside its neighbour")
	}
}

func TestCancellingAShardIsNoVerdict(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	job := r.job(t, entry{mlps: 2, predict: "time.sleep(1000 * mlp.seed)"})
	job.Progress = func(int) { cancel() }
	if outcome, err := grader.RunShard(ctx, r.Host, job); !errors.Is(err, context.Canceled) || len(outcome.Results) > 0 {
		t.Fatalf("got %v and %+v", err, outcome)
	}
}

func TestAContainerThatFailsToStartIsStartedAgain(t *testing.T) {
	runc, err := exec.LookPath("runc")
	testbed.Must(t, err)
	dir := testbed.Dir(t)
	failOnce := fmt.Sprintf("#!/bin/sh\ncase \" $* \" in *' start '*) mkdir %s/failed && exit 1;; esac\nexec %s \"$@\"\n", dir, runc)
	testbed.Must(t, os.WriteFile(filepath.Join(dir, "runc"), []byte(failOnce), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	ownRig(t).passes(t, entry{})
	_, err = os.Stat(filepath.Join(dir, "failed"))
	testbed.Must(t, err)
}
