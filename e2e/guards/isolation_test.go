package guards

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

// loadCopiedLibrary puts one of the image's own extension modules where the estimator has a say.
const loadCopiedLibrary = `import shutil, importlib.util, _bz2
copy = shutil.copy(_bz2.__file__, "/scratch")
importlib.util.module_from_spec(importlib.util.spec_from_file_location("_bz2", copy))`

var impureDeeds = []struct{ name, predict, says string }{
	{"thread", "import threading\nthread = threading.Thread(target=int)\nthread.start()\nthread.join()", "no threads"},
	{"fork", "if os.fork() == 0: os._exit(0)\nos.wait()", "no further processes"},
	{"subprocess", `import subprocess` + "\n" + `subprocess.run([sys.executable, "-c", ""], check=True)`, "no further processes"},
	{"pool", "import multiprocessing\nwith multiprocessing.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]", "no further processes"},
	{"ctypes", "import ctypes\nassert ctypes.CDLL(None).abs(-1) == 1", "no ctypes"},
	{"library in scratch", loadCopiedLibrary, "no native libraries"},
	{"executable memory", "import mmap\nmmap.mmap(-1, 4096, prot=7)", "no executable memory"},
}

func TestPurePythonNamesTheRuleThatWasHit(t *testing.T) {
	var cases []verdictCase
	for _, deed := range impureDeeds {
		cases = append(cases, verdictCase{deed.name, deed.predict, contest.Raised, deed.says, nil})
	}
	checkVerdicts(t, cases)
}

func TestWithoutPurePythonAllOfThatWorks(t *testing.T) {
	var all []string
	for _, deed := range impureDeeds {
		all = append(all, deed.predict)
	}
	newRig(t).passes(t, entry{predict: strings.Join(all, "\n"), rules: impure})
}

func TestABundledLibraryLoadsOnlyWithoutPurePython(t *testing.T) {
	r := newRig(t)
	library, err := os.ReadFile(string(r.Image) + "/root" + r.Image.Find("/usr/lib/python3*/lib-dynload/_bz2.*")[0])
	testbed.Must(t, err)
	e := entry{predict: "import native._bz2", files: map[string]string{"native/_bz2.so": string(library)}}
	mustSay(t, want(t, r.run(t, e).Run, contest.Raised)[0].Message, "no native libraries")
	e.rules = impure
	r.passes(t, e)
}

func TestAForkBombMeetsThePidsLimit(t *testing.T) {
	checkVerdicts(t, []verdictCase{
		{"threads", "import threading\nfor _ in range(200): threading.Thread(target=time.sleep, args=[1000]).start()", contest.Raised, "128 threads and processes", impure},
	})
}

func TestTheStandardLibraryWorksUnderPurePython(t *testing.T) {
	newRig(t).passes(t, entry{predict: `import array, asyncio, bz2, concurrent.futures, decimal, fractions, gc, hashlib, importlib, json
import logging, lzma, mmap, pickle, random, sqlite3, statistics, tempfile, threading, uuid, zipfile, zlib
for codec in bz2, lzma, zlib:
    assert codec.decompress(codec.compress(b"abc")) == b"abc"
assert hashlib.sha256(b"").hexdigest().startswith("e3b0c442")
assert decimal.Decimal("0.1") * 3 == decimal.Decimal("0.3")
assert sqlite3.connect(":memory:").execute("select 1 + 1").fetchone() == (2,)
assert asyncio.run(asyncio.sleep(0, 7)) == 7
assert uuid.uuid4() != uuid.uuid4()
with tempfile.TemporaryFile() as file, threading.Lock():
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a", "b")
    assert mmap.mmap(file.fileno(), 0)[:2] == b"PK"
exec("x = 1")`})
}

func TestAnEstimatorHasNoNetwork(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer listener.Close()
	// An abstract socket belongs to a network namespace, and is of the one family that seccomp allows.
	name := fmt.Sprint("graderd-test-", listener.Addr())
	abstract, err := net.Listen("unix", "@"+name)
	testbed.Must(t, err)
	defer abstract.Close()
	newRig(t).passes(t, entry{rules: impure, predict: fmt.Sprintf(`import socket
assert "PermissionError" in refused(socket.create_connection, ("127.0.0.1", %d))
assert "ConnectionRefused" in refused(socket.socket(socket.AF_UNIX).connect, "\0%s")`, listener.Addr().(*net.TCPAddr).Port, name)})
}

func TestOnlyScratchIsWritableAndItIsCapped(t *testing.T) {
	newRig(t).passes(t, entry{setup: "self.scratch = context.scratch_dir", predict: `for path in "/new", "/submission/new", "/link/new", "/opt/graderd/new", "/proc/self/mem":
    assert "Read-only" in refused(open, path, "w"), path
assert os.listdir("/weights") == [] and [p for p in os.listdir("/proc") if p.isdigit()] == ["1"]
refused(open, "/proc/loadavg")
def fill():
    with open(self.scratch + "/large", "wb", 0) as file:
        for _ in range(150): file.write(bytes(1 << 20))
assert "No space" in refused(fill)
os.remove(self.scratch + "/large")
assert "No space" in refused(lambda: [open(f"{self.scratch}/{i}", "w").close() for i in range(11000)])`})
}

func TestNeighboursHaveTheirOwnUserScratchAndCores(t *testing.T) {
	r := soleRig(t)
	job := r.job(t, entry{rules: impure, predict: `assert os.listdir("/scratch") == []
open("/scratch/mine", "w").close()
os.sched_setaffinity(0, range(1024))
assert os.getuid() != 0 and len(os.sched_getaffinity(0)) == 1
print(os.getuid(), *os.sched_getaffinity(0))`})
	// Each worker waits here, in its slot, for the other.
	both := make(chan struct{})
	job.Progress = func(int) {
		select {
		case both <- struct{}{}:
		case <-both:
		case <-t.Context().Done():
		}
	}
	outcomes := runTogether(t, r, job, job)
	a := strings.Fields(want(t, outcomes[0].Run, contest.OK)[0].Measurement.Output)
	b := strings.Fields(want(t, outcomes[1].Run, contest.OK)[0].Measurement.Output)
	if len(a) != 2 || len(b) != 2 || a[0] == b[0] || a[1] == b[1] {
		t.Errorf("their users and cores are %v and %v", a, b)
	}
}

func TestOutputIsKeptAtBothEnds(t *testing.T) {
	results := newRig(t).passes(t, entry{mlps: 2, setup: `print("setup")`, predict: `print("first", mlp.seed)
if mlp.seed == 0: print("x" * 1000000)
print("last", mlp.seed, file=sys.stderr)`})
	// Output may trail its window on a busy machine.
	all := results[0].Measurement.Output + results[1].Measurement.Output
	for _, part := range []string{"setup\n", "first 0\n", "bytes left out", "last 0\n"} {
		mustSay(t, all, part)
	}
	if len(all) > 20_000 {
		t.Errorf("%d bytes were kept", len(all))
	}
}
