package guards

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/metering"
)

// npy is a file of two float32 values.
func npy() string {
	return fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\n%s", "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }", contest.FloatBytes([]float32{1, 2}))
}

func TestTheClientIsBlamedExactlyWhereTheLibraryDiffers(t *testing.T) {
	r, list := newRig(t), testdata(t, "calls.txt")
	calls := regexp.MustCompile(`(?m)^(\w+) (.*)`).FindAllStringSubmatch(list, -1)
	job := r.job(t, entry{
		files: map[string]string{"calls.py": testdata(t, "calls.py"), "calls.txt": list, "data.npy": npy()}, mlps: len(calls), top: "import calls",
		predict: "print(calls.call(mlp.seed, calls.operands()), end='')\nreturn zeros", setup: "global zeros\nzeros = fnp.zeros((4, 64), dtype=fnp.float32)",
	})
	library := strings.Split(r.withLibrary(t, job, "import calls\ncalls.in_process()"), "\n")
	results := runTogether(t, r, job)[0].Results
	if len(results) != len(calls) {
		t.Fatalf("%d of %d calls were made", len(results), len(calls))
	}
	for i, result := range results {
		price, said, _ := strings.Cut(library[i], " ")
		m, kind := result.Measurement, "same"
		switch failed, failedToo := result.Reason != contest.OK, strings.HasPrefix(said, "raised"); {
		case failed && failedToo:
			kind = "wrong"
		case failed:
			kind = "loud"
		case failedToo:
			kind = "lenient"
		case m.Output != said:
			kind = "silent"
		case fmt.Sprint(m.FLOPs) != price:
			kind = "price"
		}
		if blamed := strings.Contains(result.Message, "works in-process"); kind != calls[i][1] || blamed != (kind == "loud") {
			t.Errorf("%s: it is %s.\n  library: %.200s\n  client:  %d %.200s%s", calls[i][0], kind, library[i], m.FLOPs, m.Output, result.Message)
		}
	}
}

func TestOrdinaryCallsOfTheStandardLibraryWork(t *testing.T) {
	calls := []string{
		`getpass.getuser()`, `pwd.getpwuid(os.getuid())`, `grp.getgrgid(os.getgid())`, `os.getlogin()`, `pathlib.Path.home().exists() or 1/0`, `os.getloadavg()`,
		`os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") == 256 << 20 or 1/0`, `os.cpu_count()`, `os.uname()`, `os.times()`, `platform.platform()`,
		`platform.freedesktop_os_release()`, `socket.gethostname()`, `resource.getrusage(resource.RUSAGE_SELF)`, `shutil.disk_usage(tempfile.gettempdir())`,
		`tempfile.TemporaryFile().write(b"x")`, `fcntl.flock(tempfile.TemporaryFile(), fcntl.LOCK_EX)`, `shutil.copy(__file__, tempfile.mkdtemp())`,
		`os.posix_fadvise(os.open(__file__, os.O_RDONLY), 0, 0, os.POSIX_FADV_SEQUENTIAL)`, `mmap.mmap(-1, 4096).write(b"x")`,
		`sqlite3.connect(tempfile.mkdtemp() + "/db").execute("create table t (x)")`, `zoneinfo.ZoneInfo("Europe/Zurich")`, `locale.setlocale(locale.LC_ALL, "")`,
		`uuid.uuid4()`, `secrets.token_hex()`, `hashlib.sha256(b"").digest()`, `lzma.compress(b""), bz2.compress(b""), zlib.compress(b"")`, `decimal.Decimal(2).sqrt()`,
		`signal.signal(signal.SIGALRM, print), signal.alarm(0)`, `logging.warning("é")`, `faulthandler.enable()`, `asyncio.run(asyncio.sleep(0))`, `exit, quit`,
	}
	const modules = "asyncio, bz2, decimal, faulthandler, fcntl, getpass, grp, hashlib, locale, logging, lzma, mmap, pathlib, platform, pwd, resource, secrets, " +
		"shutil, signal, socket, sqlite3, tempfile, uuid, zlib, zoneinfo"
	outcome := newRig(t).run(t, entry{
		top: "import " + modules, mlps: len(calls), files: map[string]string{"calls.txt": strings.Join(calls, "\n")},
		setup: `self.calls = open(context.submission_dir + "/calls.txt").readlines()`, predict: "eval(self.calls[mlp.seed])",
	})
	if len(outcome.Results) != len(calls) {
		t.Fatalf("%+v", outcome.Failure)
	}
	for i, result := range outcome.Results {
		if result.Reason != contest.OK {
			t.Errorf("%s: %s", calls[i], result.Message)
		}
	}
}

func TestAFailureNamesItsTrueCauseInEveryVersion(t *testing.T) {
	r := newRig(t)
	for _, version := range metering.Versions() {
		results := want(t, r.run(t, entry{
			mlps: 4, rules: func(r *contest.Rulebook) { r.Flopscope, r.FLOPBudget = version, 1e9 },
			predict: `a = fnp.zeros((1500, 1400))
if mlp.seed == 0: a @ a.T
if mlp.seed == 1: fnp.ones((1 << 14, 1 << 13), dtype=fnp.float64)
if mlp.seed == 2: sys.setrecursionlimit(1 << 30); import json; json.loads('[' * 10_000_000)
if mlp.seed == 3: os.abort()`,
		}).Run, contest.BudgetExhausted, contest.MemoryExhausted, contest.Crashed, contest.Crashed)
		for i, says := range []string{`^matmul at estimator.py line 13 costs [\d,]{11,} FLOPs, and [\d,]+ of the budget's 1,000,000,000 were left`, `line 14`, `SIGSEGV`, `SIGABRT`} {
			if !regexp.MustCompile(says).MatchString(results[i].Message) {
				t.Errorf("in %s, %q does not say %s", version, results[i].Message, says)
			}
		}
	}
}
