package host

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/testbed"
	"graderd/metering"
	"graderd/sandbox"
)

const otherConfig = "HOST_TEST_CONFIG"

// With otherConfig set, the test binary is another process that holds a core and runs a container on it.
func TestMain(m *testing.M) {
	var c config.Config
	if json.Unmarshal([]byte(os.Getenv(otherConfig)), &c) != nil {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	h, err := Open(ctx, c, zap.NewNop())
	if err != nil {
		panic(err)
	}
	slot, err := h.TakeSlot(ctx, 1)
	if err != nil {
		panic(err)
	}
	defer slot.Release()
	// The argument makes the container's process easy to find.
	panic(errors.Join(h.RunNumpy(ctx, slot.Cores, "import time\nprint('up')\ntime.sleep(1000)", []string{c.RunDir + "/sleeper"}, os.Stdout), h.Close()))
}

func open(t *testing.T, c config.Config) *Host {
	t.Helper()
	h, err := Open(context.WithoutCancel(t.Context()), c, zap.NewNop()) // cleanups call it too
	testbed.Must(t, err)
	return h
}

// startOther returns once the other process's container runs.
func startOther(t *testing.T, c config.Config) (kill func()) {
	t.Helper()
	shared, err := json.Marshal(map[string]any{"RunDir": c.RunDir, "CacheDir": c.CacheDir, "Grading": c.Grading})
	testbed.Must(t, err)
	other := exec.Command(os.Args[0])
	other.Env, other.Stderr = append(os.Environ(), otherConfig+"="+string(shared)), os.Stderr
	out, err := other.StdoutPipe()
	testbed.Must(t, err)
	testbed.Must(t, other.Start())
	kill = func() { _, _ = other.Process.Kill(), other.Wait() }
	t.Cleanup(func() {
		kill()
		testbed.Must(t, open(t, c).Close()) // reaps it
	})
	_, err = bufio.NewReader(out).ReadString('\n')
	testbed.Must(t, err)
	return kill
}

// traces lists the processes, mounts, cgroups and folders that belong to a configuration.
func traces(t *testing.T, c config.Config) (found []string) {
	t.Helper()
	processes, err := procfs.AllProcs()
	testbed.Must(t, err)
	for _, p := range processes {
		args, _ := p.CmdLine()
		found = append(found, strings.Join(args, " "))
	}
	mounts, err := os.ReadFile("/proc/self/mounts")
	testbed.Must(t, err)
	found = slices.DeleteFunc(append(found, strings.Split(string(mounts), "\n")...), func(line string) bool { return !strings.Contains(line, c.RunDir) })
	for _, pattern := range []string{"/sys/fs/cgroup/" + c.Grading.Cgroup, "/sys/fs/cgroup/*/" + c.Grading.Cgroup, c.RunDir + "/graderd-*", c.CacheDir + "/work/*"} {
		paths, _ := filepath.Glob(pattern)
		found = append(found, paths...)
	}
	return found
}

func sleeperLives(t *testing.T, c config.Config) bool {
	return slices.ContainsFunc(traces(t, c), func(trace string) bool { return strings.HasSuffix(trace, "/sleeper") })
}

// wantNoTraces allows for processes that have been killed and are on their way out.
func wantNoTraces(t *testing.T, c config.Config) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for range time.Tick(20 * time.Millisecond) {
		if left := traces(t, c); len(left) == 0 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("left behind:\n%s", strings.Join(left, "\n"))
		}
	}
}

func TestCloseLeavesNothingBehind(t *testing.T) {
	c := testbed.Config(t)
	h := open(t, c)
	testbed.Must(t, h.RunNumpy(t.Context(), h.Cores[:1], "", nil, io.Discard))
	if len(traces(t, c)) == 0 {
		t.Error("an open host shows no traces")
	}
	testbed.Must(t, h.Close())
	wantNoTraces(t, c)
}

func TestContainerdsLogIsCapped(t *testing.T) {
	c := testbed.Config(t)
	defer open(t, c).Close()
	logs, _ := filepath.Glob(filepath.Join(c.RunDir, "*", "containerd.log"))
	testbed.Must(t, os.Truncate(logs[0], 1<<20))
	testbed.Eventually(t, "the log has shrunk", func() bool {
		info, err := os.Stat(logs[0])
		return err == nil && info.Size() < 1<<20
	})
}

func TestWhatAKilledProcessLeftIsReapedAtTheNextStart(t *testing.T) {
	c := testbed.Config(t)
	startOther(t, c)()
	if !sleeperLives(t, c) {
		t.Fatal("the container ended with its owner, so there is nothing to reap")
	}
	h := open(t, c)
	if sleeperLives(t, c) {
		t.Error("the container still runs")
	}
	slot, err := h.TakeSlot(t.Context(), len(h.Cores))
	testbed.Must(t, err)
	slot.Release()
	testbed.Must(t, h.Close())
	wantNoTraces(t, c)
}

func TestTwoProcessesNeitherReapEachOtherNorShareACore(t *testing.T) {
	c := testbed.Config(t)
	kill := startOther(t, c)
	testbed.Must(t, open(t, c).Close())
	if !sleeperLives(t, c) {
		t.Error("the other's container was reaped")
	}

	h := open(t, c)
	defer h.Close()
	rest, err := h.TakeSlot(t.Context(), len(h.Cores)-1)
	testbed.Must(t, err)
	defer rest.Release()
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := h.TakeSlot(brief, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with every core held, got %v", err)
	}
	kill()
	freed, err := h.TakeSlot(t.Context(), 1)
	testbed.Must(t, err)
	defer freed.Release()
	if slices.Contains(rest.Cores, freed.Cores[0]) {
		t.Errorf("core %v is in two slots", freed.Cores)
	}
}

func TestAProcessWithAnotherRunFolderLeavesTheWorkFolderAlone(t *testing.T) {
	c := testbed.Config(t)
	h := open(t, c)
	defer h.Close()
	orphan := filepath.Join(c.CacheDir, "work", "graderd-ORPHANED")
	testbed.Must(t, os.Mkdir(orphan, 0o700))
	other := testbed.Config(t)
	other.CacheDir = c.CacheDir
	testbed.Must(t, open(t, other).Close())
	_, err := os.Stat(h.WorkDir)
	testbed.Must(t, err)
	if _, err := os.Stat(orphan); err == nil {
		t.Error("a folder that nobody owns was kept")
	}

	testbed.Must(t, os.RemoveAll(filepath.Join(c.CacheDir, "work")))
	testbed.Must(t, h.RestoreWorkDir())
	testbed.Must(t, open(t, other).Close())
	_, err = os.Stat(h.WorkDir)
	testbed.Must(t, err)
}

// wantCap checks the kernel's cap on all workers, and what each host takes it to be.
func wantCap(t *testing.T, mb int64, hosts ...*Host) {
	t.Helper()
	cgroup := hosts[0].config.Grading.Cgroup
	file := filepath.Join("/sys/fs/cgroup/memory", cgroup, "memory.limit_in_bytes")
	if sandbox.CgroupV2() {
		file = filepath.Join("/sys/fs/cgroup", cgroup, "memory.max")
	}
	limit, err := os.ReadFile(file)
	testbed.Must(t, err)
	if want := fmt.Sprintln(mb << 20); string(limit) != want {
		t.Errorf("the kernel's cap is %q, want %q", limit, want)
	}
	for _, h := range hosts {
		if _, memory := h.Capacity(); memory != mb<<20 {
			t.Errorf("the host that asked for %d MiB counts on %d, want %d", h.config.Grading.MemoryMB, memory>>20, mb)
		}
	}
}

func TestTheDaemonsMemoryCapHoldsWhicheverStartsFirst(t *testing.T) {
	c := testbed.Config(t)
	logged, warnings := observer.New(zap.WarnLevel)
	start := func(open func(context.Context, config.Config, *zap.Logger) (*Host, error), mb int64) *Host {
		c.Grading.MemoryMB = mb
		h, err := open(t.Context(), c, zap.New(logged))
		testbed.Must(t, err)
		t.Cleanup(func() { testbed.Must(t, h.Close()) })
		return h
	}
	early := start(OpenWithoutImage, 900)
	wantCap(t, 900, early)
	daemon := start(OpenForDaemon, 500)
	wantCap(t, 500, early, daemon)
	late := start(OpenWithoutImage, 300)
	wantCap(t, 500, early, daemon, late)
	if all := warnings.All(); len(all) != 1 || all[0].ContextMap()["cap_mb"] != int64(500) {
		t.Errorf("got the warnings %v, want one that names 500 MiB", all)
	}
}

func TestACapThatNoProcessHoldsIsReplaced(t *testing.T) {
	c := testbed.Config(t)
	testbed.Must(t, sandbox.LimitParent(c.Grading.Cgroup, 900<<20)) // as a killed daemon leaves it
	c.Grading.MemoryMB = 300
	h, err := OpenWithoutImage(t.Context(), c, zap.NewNop())
	testbed.Must(t, err)
	defer h.Close()
	wantCap(t, 300, h)
}

func TestPublicAndSealedSlotsExcludeEachOtherAcrossProcesses(t *testing.T) {
	c := testbed.Config(t)
	first, second := open(t, c), open(t, c)
	defer first.Close()
	defer second.Close()
	for _, sealed := range []bool{true, false} {
		held, err := first.TakeSlotForEntry(t.Context(), 1, sealed)
		testbed.Must(t, err)
		for _, c := range []struct {
			mlps         string
			sealed, want bool
		}{{config.Alternate, sealed, true}, {config.Alternate, !sealed, false}, {config.Mixed, !sealed, true}} {
			patience := testbed.Patience
			if !c.want {
				patience = 300 * time.Millisecond
			}
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			second.config.Grading.MLPs = c.mlps
			slot, err := second.TakeSlotForEntry(ctx, 1, c.sealed)
			if cancel(); (err == nil) != c.want {
				t.Errorf("beside a slot with sealed=%v, %+v: got %v", sealed, c, err)
			}
			if err == nil {
				slot.Release()
			}
		}
		held.Release()
	}
}

func TestCoresThatTheHostLacksAreRefused(t *testing.T) {
	c := testbed.Config(t)
	h := open(t, c)
	defer h.Close()
	if _, err := h.TakeSlot(t.Context(), len(h.Cores)+1); !contest.IsRefusal(err) {
		t.Errorf("too wide a slot: got %v", err)
	}
	c.Grading.Cores = []int{100_000}
	if _, err := Open(t.Context(), c, zap.NewNop()); !contest.IsRefusal(err) {
		t.Errorf("an unknown core: got %v", err)
	}
}

func TestProcessesOfOneBootShareACalibration(t *testing.T) {
	c := testbed.Config(t)
	var seen []metering.Calibration
	for range 2 {
		h := open(t, c)
		calibration, err := h.Calibration(t.Context(), testbed.Rules().Software(), &Slot{Cores: h.Cores})
		testbed.Must(t, errors.Join(err, h.Close()))
		seen = append(seen, calibration)
	}
	allowance := seen[0].Allowance
	if !reflect.DeepEqual(seen[0], seen[1]) || allowance.PerValue <= 0 || allowance.PerRequest <= 0 || len(seen[0].Model.Arithmetic.Blocks) == 0 {
		t.Errorf("got %+v", seen)
	}
}
