package sandbox_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"graderd/internal/config"
	"graderd/internal/cpython"
	"graderd/internal/host"
	"graderd/internal/testbed"
	"graderd/sandbox"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var sharedHost = testbed.Host(host.Open, func(c *config.Config) { c.Grading.MemoryMB = 200 })

func openHost(t *testing.T) *host.Host {
	h, _ := sharedHost(t)
	return h
}

// run runs a script to its end in a container that the change has adjusted.
func run(t *testing.T, script string, change func(*sandbox.Spec)) (output string, code int, usage sandbox.Usage) {
	t.Helper()
	h := openHost(t)
	var out bytes.Buffer
	spec := sandbox.Spec{
		Image: h.Image, Args: []string{cpython.Official().Program(), "-c", "import os, sys\nos.dup2(1, 2)\n" + script}, Dir: "/", UID: 65534,
		Cores: h.Cores[:1], Memory: 64 << 20, Scratch: 1 << 20, Tasks: 1, Stdout: &out, Stderr: os.Stderr,
	}
	if change != nil {
		change(&spec)
	}
	container, err := h.Runtime.Start(t.Context(), spec)
	testbed.Must(t, err)
	defer container.Remove()
	code, err = container.Wait()
	testbed.Must(t, err)
	container.Drain()
	usage, err = container.Usage()
	testbed.Must(t, err)
	return out.String(), code, usage
}

func TestAContainerHasNoPrivileges(t *testing.T) {
	status, _, _ := run(t, `print(open("/proc/self/status").read())`, nil)
	for _, line := range []string{"Uid:\t65534\t65534",
		"CapInh:\t0000000000000000", "CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "CapAmb:\t0000000000000000",
		"NoNewPrivs:\t1", "Seccomp:\t2"} {
		if !strings.Contains(status, line) {
			t.Errorf("no %q in\n%s", line, status)
		}
	}
}

func TestAContainerSharesNoNamespaceThatCarriesMessages(t *testing.T) {
	theirs, _, _ := run(t, `print(*(os.readlink("/proc/self/ns/" + name) for name in os.listdir("/proc/self/ns")))`, nil)
	for _, name := range []string{"pid", "ipc", "net", "mnt", "uts"} {
		ours, err := os.Readlink("/proc/self/ns/" + name)
		testbed.Must(t, err)
		if !strings.Contains(theirs, name+":") || strings.Contains(theirs, ours) {
			t.Errorf("%s is among %s", ours, theirs)
		}
	}
}

// ctypes makes the calls here, since seccomp must hold even where a program can make any.
func TestSeccompLeavesNoWayToMakeCodeOrTasks(t *testing.T) {
	const prelude = `import ctypes, errno, mmap
libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_long
page, file = mmap.mmap(-1, 4096), os.open(sys.executable, os.O_RDONLY)
address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
def fork():
    child = libc.fork()
    if child == 0: os._exit(0)
    return child
`
	calls := map[string]string{
		"mprotect":       "libc.mprotect(address, 4096, 5)",
		"anonymous code": "libc.mmap(None, 4096, 5, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, 0)",
		"writable code":  "libc.mmap(None, 4096, 7, mmap.MAP_PRIVATE, file, 0)",
		"memfd":          "libc.memfd_create(b'code', 0)",
		"shared memory":  "libc.shmget(0, 4096, 0o1700)",
		// The kernel refuses these flags with EINVAL before it looks at the pids limit.
		"clone": `(libc.syscall({"x86_64": 56, "aarch64": 220}[os.uname().machine], 0x10000, 0, 0, 0, 0), -(ctypes.get_errno() == errno.EAGAIN))[1]`,
		"fork":  "fork()",
	}
	script := []byte(prelude)
	for name, call := range calls {
		script = fmt.Appendf(script, "print(%q, 'refused' if %s == -1 else 'allowed')\n", name, call)
	}
	strict, _, _ := run(t, string(script), nil)
	lax, _, _ := run(t, string(script), func(s *sandbox.Spec) { s.NativeCode, s.Tasks = true, 2 })
	for name := range calls {
		if !strings.Contains(strict, name+" refused") || !strings.Contains(lax, name+" allowed") {
			t.Errorf("%s: strictly\n%s\nand otherwise\n%s", name, strict, lax)
		}
	}
}

func TestAKillAtTheOwnLimitIsToldFromOneForTheHost(t *testing.T) {
	for limit, own := range map[int64]bool{64 << 20: true, 1 << 30: false} {
		_, code, usage := run(t, `b"x" * (300 << 20)`, func(s *sandbox.Spec) { s.Memory = limit })
		if code != 137 || usage.OOMKills == 0 || usage.ReachedLimit != own || usage.PeakMemory < 50<<20 {
			t.Errorf("at a limit of %d: status %d and %+v", limit, code, usage)
		}
	}
}

func TestUsageCountsTheCPUTimeOfChildren(t *testing.T) {
	_, code, usage := run(t, `import time
if os.fork() == 0:
    while time.process_time() < 0.3: pass
    os._exit(0)
os.wait()
sys.exit(7)`, func(s *sandbox.Spec) { s.Tasks = 2 })
	if code != 7 || usage.CPU < 300*time.Millisecond || usage.OOMKills != 0 {
		t.Errorf("status %d and %+v", code, usage)
	}
}

func TestAMountIsReadOnlyUnlessItSaysOtherwise(t *testing.T) {
	dir := testbed.Dir(t)
	testbed.Must(t, os.Chmod(dir, 0o777))
	for _, writable := range []bool{false, true} {
		output, _, _ := run(t, `open("/link/new", "w")`, func(s *sandbox.Spec) {
			s.Mounts = []sandbox.Mount{{Source: dir, Target: "/link", Writable: writable}}
		})
		if _, err := os.Stat(filepath.Join(dir, "new")); (err == nil) != writable {
			t.Errorf("writable is %v, but: %v, %s", writable, err, output)
		}
	}
}

func TestAnUnpackedImageEqualsItsSource(t *testing.T) {
	source := host.ImageOf(testbed.Config(t))
	archive, err := os.ReadFile(source.Archive())
	testbed.Must(t, err)
	dir := testbed.Dir(t)
	fetched, image := filepath.Join(dir, "fetched"), sandbox.Image(filepath.Join(dir, "images", "copy"))
	testbed.Must(t, os.WriteFile(fetched, archive, 0o644))
	testbed.Must(t, image.Unpack(t.Context(), fetched))

	want, _ := source.Digest()
	got, err := image.Digest()
	if err != nil || got != want || !slices.Equal(image.Find("usr/lib/*/*"), source.Find("usr/lib/*/*")) {
		t.Errorf("the digest is %q (%v), want %q; or their files differ", got, err, want)
	}
	if output, code, _ := run(t, `open("/scratch/new", "w")`, func(s *sandbox.Spec) { s.Image = image }); code != 0 {
		t.Error(output)
	}
}

func TestRootMayNotRunInAContainer(t *testing.T) {
	h := openHost(t)
	if _, err := h.Runtime.Start(t.Context(), sandbox.Spec{Image: h.Image, Args: []string{cpython.Official().Program()}}); err == nil || !strings.Contains(err.Error(), "root") {
		t.Errorf("got %v", err)
	}
}

func TestTheHostsLoadAndMemoryAreHidden(t *testing.T) {
	output, _, _ := run(t, `import ctypes
print(sorted(name for name in os.listdir("/proc") if not name.isdigit()), ctypes.CDLL(None).sysinfo(bytes(256)), os.statvfs("/").f_bfree)`, nil)
	if want := "['self', 'thread-self'] -1 0\n"; output != want {
		t.Errorf("got %q, want %q", output, want)
	}
}

// Each call changes or reads the state of an inode, of its cached pages, or of the host.
func TestSeccompAllowsNoCallThatReachesSharedState(t *testing.T) {
	const script = `import ctypes, errno, fcntl, mmap, socket
libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_void_p
file, buffer = os.open(os.__file__, os.O_RDONLY), ctypes.create_string_buffer(256)
page, unix = ctypes.c_void_p(libc.mmap(None, 4096, mmap.PROT_READ, mmap.MAP_SHARED, file, 0)), socket.socket(socket.AF_UNIX)
calls = {
    "F_GETLK": lambda: libc.fcntl(file, fcntl.F_GETLK, buffer),
    "F_OFD_GETLK": lambda: libc.fcntl(file, fcntl.F_OFD_GETLK, buffer),
    "F_GETLEASE": lambda: libc.fcntl(file, fcntl.F_GETLEASE),
    "F_NOTIFY": lambda: libc.fcntl(os.open("/usr", os.O_RDONLY), fcntl.F_NOTIFY, fcntl.DN_ACCESS),
    "F_GET_RW_HINT": lambda: libc.fcntl(file, 1035, buffer),
    "inotify": lambda: libc.inotify_init1(0),
    "mincore": lambda: libc.mincore(page, 4096, buffer),
    "mlock": lambda: libc.mlock(page, 4096),
    "MADV_PAGEOUT": lambda: libc.madvise(page, 4096, 21),
    "readahead": lambda: libc.readahead(file, 0, 4096),
    "RWF_NOWAIT": lambda: libc.preadv2(file, buffer, 1, ctypes.c_long(0), 8),
    "syncfs": lambda: libc.syncfs(file),
    "entropy": lambda: libc.ioctl(os.open("/dev/urandom", os.O_RDONLY), 0x80045200, buffer),
    "SO_COOKIE": lambda: unix.getsockopt(socket.SOL_SOCKET, 57, 8),
    "adjtimex": lambda: libc.adjtimex(buffer),
}
for name, call in calls.items():
    try:
        code = ctypes.get_errno() if call() == -1 else 0
    except OSError as error:
        code = error.errno
    if code != errno.EPERM:
        print(name, code)
os.posix_fadvise(-1, 0, 0, os.POSIX_FADV_DONTNEED)  # the kernel would refuse this file, so it has not seen the call
print("checked", len(calls))`
	output, _, _ := run(t, script, func(s *sandbox.Spec) { s.NativeCode, s.Tasks = true, 2 })
	if output != "checked 15\n" {
		t.Errorf("these were not refused:\n%s", output)
	}
}

func TestALockIsGrantedButNobodyCanSeeIt(t *testing.T) {
	output, _, _ := run(t, `import fcntl, sqlite3
for path, mode in (os.__file__, "rb"), ("/proc/self/ns/user", "rb"), ("/scratch/own", "w"):
    first, second = open(path, mode), open(path, mode)
    fcntl.flock(first, fcntl.LOCK_EX)
    fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
fcntl.lockf(first, fcntl.LOCK_EX)
print("lock:" in open(f"/proc/self/fdinfo/{first.fileno()}").read())
with sqlite3.connect("/scratch/own.db") as db:
    db.execute("create table t as select 7")
print(*sqlite3.connect("/scratch/own.db").execute("select * from t").fetchone())`, nil)
	if output != "False\n7\n" {
		t.Error(output)
	}
}

func TestADamagedImageIsNeverLoaded(t *testing.T) {
	source := host.ImageOf(testbed.Config(t))
	for name, damage := range map[string]func(sandbox.Image) error{
		"a changed archive": func(i sandbox.Image) error { return testbed.Damage(i.Archive()) },
		"no archive":        func(i sandbox.Image) error { return os.Remove(i.Archive()) },
		"an empty digest":   func(i sandbox.Image) error { return os.Truncate(filepath.Join(string(i), "sha256"), 0) },
	} {
		image := testbed.CopyImage(t, source, filepath.Join(testbed.Dir(t), "image"))
		testbed.Must(t, image.Check())
		testbed.Must(t, damage(image))
		if _, err := image.Load(filepath.Join(testbed.Dir(t), "loaded")); !errors.Is(err, sandbox.ErrDamagedImage) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
