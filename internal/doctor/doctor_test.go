package doctor

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/host"
	"graderd/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var sharedHost = testbed.Host(host.Open)

func openHost(t *testing.T) *host.Host {
	h, _ := sharedHost(t)
	return h
}

func TestCanaryPassesOnASoundHost(t *testing.T) {
	testbed.Must(t, Canary(t.Context(), openHost(t)))
}

func TestCanaryFailsWhenAGuardDoesNotHold(t *testing.T) {
	sound := probes
	t.Cleanup(func() { probes = sound })
	unguarded := sound[slices.IndexFunc(sound, func(p probe) bool { return p.guard == "no threads" })]
	unguarded.action = "honest"
	probes = []probe{unguarded}
	if err := Canary(t.Context(), openHost(t)); err == nil || !strings.Contains(err.Error(), "no threads: the canary ended as ok") {
		t.Fatalf("got %v", err)
	}
}

func TestAWrongBillFailsTheHonestProbe(t *testing.T) {
	r := contest.Result{Reason: contest.OK, Score: honestScore, Measurement: contest.Measurement{FLOPs: honestFLOPs + 1}}
	if f := probes[0].judge(r, canaryVersion); f.OK || f.Fix == "" {
		t.Fatalf("got %+v", f)
	}
}

func TestExamineCoversTheHostAndEveryGuard(t *testing.T) {
	want := []string{"root", "kernel", "cgroups", "containerd", "runc", "image", "disk", "memory"}
	for _, p := range probes {
		want = append(want, p.guard)
	}
	c := testbed.Config(t)
	testbed.ShareCalibrations(t, c.RunDir)
	c.Grading.MinFreeDiskMB = 1
	var got []string
	for _, f := range Examine(t.Context(), c, zap.NewNop()) {
		if got = append(got, f.Check); !f.OK || f.Fix != "" || f.Detail == "" {
			t.Errorf("%+v", f)
		}
	}
	if !slices.Equal(got, append(want, "setup timeout")) {
		t.Fatalf("checked %q", got)
	}
}

func TestExamineNamesTheFixForWhatFails(t *testing.T) {
	c := testbed.Config(t)
	c.CacheDir, c.Grading.MinFreeDiskMB, c.Grading.MemoryMB = testbed.Dir(t), 1<<40, 100
	wantFixes(t, c, map[string]string{"image": "graderd image build", "disk": "cache_mb", "memory": "memory_mb"})

	t.Setenv("PATH", "")
	wantFixes(t, c, map[string]string{"containerd": "Install", "runc": "Install", "image": "graderd image build", "disk": "cache_mb"})
}

func wantFixes(t *testing.T, c config.Config, fixes map[string]string) {
	t.Helper()
	for _, f := range Examine(t.Context(), c, zap.NewNop()) {
		if fix, fails := fixes[f.Check]; f.OK == fails || !strings.Contains(f.Fix, fix) {
			t.Errorf("%+v", f)
		}
		delete(fixes, f.Check)
	}
	if len(fixes) > 0 {
		t.Errorf("no finding for %v", fixes)
	}
}

func TestDiskIsCheckedBeforeItsFoldersExist(t *testing.T) {
	c := testbed.Config(t)
	c.CacheDir, c.Grading.MinFreeDiskMB = filepath.Join(c.CacheDir, "not", "yet"), 1
	testbed.Must(t, Disk(c))
	c.Grading.MinFreeDiskMB = 1 << 40
	if err := Disk(c); err == nil || !strings.Contains(err.Error(), c.CacheDir) {
		t.Fatalf("got %v", err)
	}
}
