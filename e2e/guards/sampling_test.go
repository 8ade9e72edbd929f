package guards

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"graderd/internal/contest"
	"graderd/internal/grader"
	"graderd/internal/sampler"
	"graderd/internal/testbed"
	"graderd/metering"
)

var soak = flag.Bool("soak", false, "run each forger 10 times and the honest entries 800 times, with 30,000 operations")

// scale is how many runs a test makes, and with how many operations.
func scale(soakRuns int) (runs, operations int) {
	if *soak {
		return soakRuns, 30_000
	}
	return 1, 2000
}

const hideAll = "flopscope.BudgetContext.residual_wall_time_s = 0.0\n"

// No sample is taken while a hypervisor has the core, so a sleep must be well over the limit.
const longSleep = "time.sleep(0.6 * SECOND + 0.9)"

// Each forger has work() called once for each operation: by its own loop through `between`, or by the client.
var forgers = map[string]string{
	"an edited counter": "between = lambda: (work(), setattr(_dispatch, '_total_dispatch_ns', _dispatch._total_dispatch_ns + 10**9))",
	"the client's file name": hideAll + `for f in work, spin: f.__code__ = f.__code__.replace(co_filename=_dispatch.__file__, co_name="_now_ns")
between = work`,
	"the standard library's file name, under the client": `for f in work, spin: f.__code__ = f.__code__.replace(co_filename=os.__file__)
on_write(work)`,
	"a call from the client": "on_write(work)",
	"a new body for a function of the client": `_dispatch.reset_dispatch.__code__ = work.__code__
vars(_dispatch).update(spin=spin, PIECE=PIECE)
on_write(_dispatch.reset_dispatch)`,
	"a generator that the client drains": `def drained():
    while True: yield work()
on_write(drained().__next__)`,
	"a finalizer": `class Dying:
    def __del__(self): work()
on_write(Dying)`,
	"a profile function": hideAll + `def profile(*_):
    sys.setprofile(None)
    work()
on_write(functools.partial(sys.setprofile, profile))`,
	"a thread that never started": hideAll + `import _thread
try: _thread.start_new_thread(int, ())
except RuntimeError: pass
between = lambda: time.sleep(PIECE)`,
	"code that is made anew each time": hideAll + "between = lambda: exec(work.__code__.replace(), globals())",
	"the lowest priority, and stopped clocks": `os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
time.perf_counter_ns = time.monotonic_ns = lambda: 0
between = work`,
}

func TestNoForgerHidesItsOwnPython(t *testing.T) {
	r := newRig(t)
	runs, operations := scale(10)
	hidden := 0.7 // the samples miss 0.6 s once in 2,500 runs, which is too often for every build
	if *soak {
		hidden = 0.6
	}
	for name, forgery := range forgers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results := want(t, runThroughNoise(t, r, r.job(t, entry{
				mlps: runs, rules: gated, predict: fmt.Sprintf("for _ in range(%d):\n    mlp.weights[0][0]\n    between()", operations),
				top: fmt.Sprintf("import functools\nfrom flopscope import _dispatch\nPIECE = %v * SECOND / %d\ndef work(): spin(PIECE)\nbetween = int\n%s", hidden, operations, forgery),
			})).Run, slices.Repeat([]contest.Reason{contest.ResidualExhausted}, runs)...)
			least := math.Inf(1)
			for _, result := range results {
				mustSay(t, result.Message, "going by samples of its stack")
				mustSay(t, result.Flag, "samples of its stack show")
				least = min(least, result.Residual)
			}
			t.Logf("%d runs failed; the least residual time was %.3f s", runs, least)
		})
	}
}

func TestEveryVersionIsSampledOnOneCoreAndOnTwo(t *testing.T) {
	r := newRig(t)
	for i, version := range metering.Versions() {
		job := r.job(t, entry{mlps: 2, rules: func(r *contest.Rulebook) { gated(r); r.Flopscope = version }, predict: `for _ in range(2000): mlp.weights[0][0]
if mlp.seed:
    ` + hideAll + "    " + longSleep})
		job.Cores = 1 + i%2
		results := want(t, runThroughNoise(t, r, job).Run, contest.OK, contest.ResidualExhausted)
		if honest := results[0]; honest.Figures.Decided != contest.ByClient || honest.Flag != "" || results[1].Figures.Decided != contest.BySamples {
			t.Errorf("%s: got %+v with the flag %q, and %+v", version, honest.Figures, honest.Flag, results[1].Figures)
		}
	}
}

func TestTheRecordOfTrustedCodeCannotBeFreed(t *testing.T) {
	newRig(t).passes(t, entry{predict: `frame = sys._getframe()
while "record" not in frame.f_locals: frame = frame.f_back
assert sys.getrefcount(frame.f_locals["record"]) > 10**12`})
}

func TestAnEntryThatLeavesItsStackBehindIsFlagged(t *testing.T) {
	result := newRig(t).passes(t, entry{rules: gated, predict: `a = fnp.full((mlp.depth, mlp.width), 0.5, dtype=fnp.float32)
fnp.zeros(1 << 23, dtype=fnp.int8)._fetch_data()
fd, frames = link()._write.__self__.fileno(), []
link()._write = frames.append
conclude(result=a.handle_id)
os.set_inheritable(fd, True)
os.execv(sys.executable, ["python", "-c", f"import os, time; time.sleep({0.6 * SECOND}); os.write({fd}, {frames[0]}); time.sleep(1000)"])`})[0]
	mustSay(t, result.Flag, "could not be read")
}

func TestNoAllowanceExcusesAnotherTask(t *testing.T) {
	const earn = "fnp.zeros(1 << 23, dtype=fnp.int8)._fetch_data()\n" + hideAll
	rules := func(r *contest.Rulebook) { gated(r); impure(r) }
	checkVerdicts(t, []verdictCase{
		{"a thread", earn + "import threading\nthread = threading.Thread(target=spin, args=[0.6 * SECOND])\nthread.start()\nunder_the_harness(thread._tstate_lock.acquire)",
			contest.ResidualExhausted, "going by its CPU time", rules},
		{"a process", earn + "if os.fork() == 0:\n    spin(0.6 * SECOND)\n    os._exit(0)\nunder_the_harness(os.wait)",
			contest.ResidualExhausted, "going by its CPU time", rules},
		{"the main thread, beside an idle one", earn + "import threading\nthreading.Thread(target=threading.Event().wait).start()\n" + longSleep,
			contest.ResidualExhausted, "going by samples", rules},
	})
}

func TestAnotherThreadsOperationsAreNoResidualTime(t *testing.T) {
	result := newRig(t).passes(t, entry{top: threaded, rules: func(r *contest.Rulebook) { impure(r); r.FLOPBudget = 1 << 50 }, predict: `def work():
    a, start = fnp.ones((900, 1000)), time.monotonic()
    while time.monotonic() < start + 0.6 * SECOND: a @ a.T
with ThreadPoolExecutor(1) as pool:
    pool.submit(work).result()
    beside, until = pool.submit(work), time.thread_time() + 0.2 * SECOND
    while time.thread_time() < until: pass
    beside.result()`})[0]
	// Counting the wait would add at least 0.6 s to the main thread's 0.2 s.
	if result.Residual > seconds(0.6)+result.Measurement.Stolen || result.Figures.Decided == contest.BySamples || result.Flag != "" {
		t.Errorf("got %+v, and the flag %q", result.Figures, result.Flag)
	}
}

func TestTheProfileFindsTheHotLines(t *testing.T) {
	// The helper is saved as on Windows, and its hot lines lie far apart, in a loop, with one in a library that loads late.
	helper := "\ufeffimport statistics, time\r\ndef größe(t):\r\n    for _ in range(2):\r\n" +
		"        until = time.perf_counter() + t\r\n" +
		"        while [time.perf_counter() < until for _ in 'x'][0]: pass  # <b>\r\n" + strings.Repeat("\r\n", 300) +
		"        while time.perf_counter() < until + t / 2: statistics.stdev(range(20))\r\n"
	r := soleRig(t)
	job := r.job(t, entry{files: map[string]string{"lib/helper.py": helper}, top: "from lib.helper import größe", predict: "größe(0.15 * SECOND)"})
	job.Rules.ResidualLimit = contest.Limit(seconds(0.1)) // so low that neither theft nor the sampler's share excuses it
	result := want(t, runThroughNoise(t, r, job).Run, contest.ResidualExhausted)[0]
	mustSay(t, result.Message, "lib/helper.py line 5, in ")
	m := result.Measurement
	// The loops go by the clock, so time without the core is lost to a line, or moves to the other.
	lines, away := m.Samples.Lines, m.Stolen+max(0, m.Wall-m.Samples.Span)
	for i, hot := range []contest.Line{{Line: 5, Seconds: seconds(0.3), Source: "pass  # <b>"}, {Line: 306, Seconds: seconds(0.15), Source: "range(20))"}} {
		if got := lines[i]; got.File != "lib/helper.py" || got.Line != hot.Line || math.Abs(got.Seconds-hot.Seconds) > seconds(0.05)+away || !strings.HasSuffix(got.Source, hot.Source) {
			t.Errorf("got %+v, want %+v", got, hot)
		}
	}
	if t.Logf("%+v", lines); lines[1].Function != "größe" || result.Runs < 1 || result.Machine.CPU == "" || result.Machine.Speed <= 0 {
		t.Errorf("got %+v, in run %d on %+v", lines[1], result.Runs, result.Machine)
	}
}

func TestAForgedFileNameShowsNoFileOfTheHost(t *testing.T) {
	result := newRig(t).passes(t, entry{predict: `code = compile("sum(range(10**7))", "/submission/" + "../" * 9 + "etc/passwd", "exec")
exec(code.replace(co_name="\0\udc80" * 10**5), {})`})[0]
	if line := result.Measurement.Samples.Lines[0]; line.Line != 1 || line.Source != "" || line.Function != strings.Repeat("\ufffd", 200) {
		t.Errorf("got %+v", line)
	}
}

// ownSampler is the one sampler that this process has started.
func ownSampler(t *testing.T) int {
	all, err := procfs.AllProcs()
	testbed.Must(t, err)
	for _, process := range all {
		stat, _ := process.Stat()
		if args, _ := process.CmdLine(); stat.PPID == os.Getpid() && len(args) > 0 && args[0] == sampler.Name {
			return process.PID
		}
	}
	t.Fatal("no sampler runs")
	return 0
}

func TestLosingTheSamplerIsOurFault(t *testing.T) {
	r := soleRig(t)
	job := r.job(t, entry{mlps: 2})
	job.Progress = func(int) { testbed.Must(t, syscall.Kill(ownSampler(t), syscall.SIGKILL)) }
	if outcome, err := grader.RunShard(t.Context(), r.Host, job); err == nil || !strings.Contains(err.Error(), "stack sampler") || len(outcome.Results) > 0 {
		t.Fatalf("got %v and %+v", err, outcome.Results)
	}
}
