package guards

import (
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/metering"
)

func inEveryVersion(t *testing.T, test func(t *testing.T, r rig, version func(*contest.Rulebook))) {
	r := newRig(t)
	for _, version := range metering.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, r, func(r *contest.Rulebook) { r.Flopscope, r.FLOPBudget = version, 1<<50 })
		})
	}
}

// wantClean also checks how many workers the entry needed, and that no result shows the harness's code.
func wantClean(t *testing.T, outcome contest.Outcome, workers int, reasons ...contest.Reason) []contest.Result {
	t.Helper()
	results := want(t, outcome.Run, reasons...)
	if len(outcome.Setups) != workers {
		t.Errorf("it had %d workers, want %d", len(outcome.Setups), workers)
	}
	for i, r := range results {
		shown := r.Message + r.Measurement.Output
		if e := r.Measurement.Exception; e != nil {
			shown += e.Traceback
		}
		if strings.Contains(shown, "graderd_worker") {
			t.Errorf("MLP %d shows the harness:\n%s", i, shown)
		}
	}
	return results
}

const ringer = `import gc, itertools, random, signal
class Rang(Exception): pass
def ring(*_): raise Rang
`

func TestAnAlarmReachesTheEntryWhereverItLands(t *testing.T) {
	inEveryVersion(t, func(t *testing.T, r rig, version func(*contest.Rulebook)) {
		wantClean(t, r.run(t, entry{mlps: 2, rules: version, top: ringer + `
def small(x): return x + 1
def large(x): return fnp.array(fnp.full(30_000, 2.0).tolist())
def from_c(x): return list(map(fnp.sum, itertools.repeat(x)))`,
			setup: `signal.signal(signal.SIGALRM, ring)
assert signal.getsignal(signal.SIGALRM) is ring and signal.getsignal(signal.SIGINT) is signal.default_int_handler`,
			predict: `x, delays = fnp.ones(4), random.Random(mlp.seed)
for n, work in enumerate([small] * 400 + [large, from_c] * 5):
    try:
        signal.setitimer(signal.ITIMER_REAL, delays.uniform(1e-5, 1e-3 if work is small else 1e-2))
        while True: work(x)
    except Rang: pass
    assert (x * n).tolist() == [n] * 4 and sys.gettrace() is None and gc.isenabled()`,
		}), 1, contest.OK, contest.OK)
	})
}

func TestAnAlarmInAnOperationIsRaisedByItAndCostsNoMemory(t *testing.T) {
	// Each result has 64 MiB, and the meter has room for seven.
	wantClean(t, newRig(t).run(t, entry{rules: func(r *contest.Rulebook) { r.FLOPBudget = 1 << 50 }, top: ringer + `
def attempt():
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        return fnp.ones(1 << 23)
    except Rang: pass`,
		predict: "signal.signal(signal.SIGALRM, ring)\nfor _ in range(12): assert attempt() is None",
	}), 1, contest.OK)
}

func TestAnAlarmThatLandsAsAnArrayIsFreedIsNotLost(t *testing.T) {
	wantClean(t, newRig(t).run(t, entry{top: ringer, predict: `signal.signal(signal.SIGALRM, ring)
for _ in range(10):
    arrays = [fnp.ones(1) for _ in range(200)]
    try:
        signal.setitimer(signal.ITIMER_REAL, 5e-5)
        arrays.clear()
        time.sleep(SECOND)
        raise AssertionError("no alarm")
    except Rang: pass`}), 1, contest.OK)
}

func TestFastTimersNeitherStallAnOperationNorNest(t *testing.T) {
	wantClean(t, newRig(t).run(t, entry{top: ringer, predict: `seen = set()
signal.signal(signal.SIGALRM, lambda number, _: seen.add(number))
signal.signal(signal.SIGPROF, lambda number, _: seen.add(number))
signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4 * SECOND)
signal.setitimer(signal.ITIMER_PROF, 1e-3, 1e-3)
for n in range(500): assert fnp.full(2, float(n)).tolist() == [n, n]
signal.setitimer(signal.ITIMER_REAL, 0)
signal.setitimer(signal.ITIMER_PROF, 0)
assert len(seen) == 2 and sys.gettrace() is None`}), 1, contest.OK)
}

func TestHandlersAndDestructorsMayUseFlopscope(t *testing.T) {
	inEveryVersion(t, func(t *testing.T, r rig, version func(*contest.Rulebook)) {
		wantClean(t, r.run(t, entry{mlps: 2, rules: version, top: ringer + `
from_handler, from_destructor = [], []
def handle(*_):
    from_handler.append(fnp.full(2, -1.0).tolist())
    signal.setitimer(signal.ITIMER_REAL, 0.001)
class Garbage:
    def __init__(self): self.cycle = self
    def __del__(self): from_destructor.append(fnp.full(2, -2.0).tolist())`,
			predict: `signal.signal(signal.SIGALRM, handle)
handle()
for n in range(300):
    gc.collect(0)
    gc.set_threshold(1 + n % 60)
    Garbage()
    assert fnp.full(3, float(n)).tolist() == [n] * 3
assert len(from_handler) > 10 and all(each == [-1, -1] for each in from_handler)
assert len(from_destructor) > 10 and all(each == [-2, -2] for each in from_destructor)`,
		}), 1, contest.OK, contest.OK)
	})
}

func TestAnOperationCanBeBrokenOffAtEveryStep(t *testing.T) {
	inEveryVersion(t, func(t *testing.T, r rig, version func(*contest.Rulebook)) {
		// The frames are larger than a socket's buffer, so that the meter is left waiting to read or to write.
		wantClean(t, r.run(t, entry{mlps: 2, rules: version, top: ringer + `
def broken_off(step, operation):
    def trace(frame, *_):
        nonlocal step
        if "graderd_worker" in frame.f_code.co_filename:
            frame.f_trace_opcodes = True
            step -= 1
            if step == 0: raise Rang
            return trace
    try:
        sys.settrace(trace)
        operation()
    except Rang: pass
    sys.settrace(None)
    return step <= 0`,
			predict: `data = bytes(1 << 19)
large = fnp.zeros(1 << 16)
upload = lambda: get_connection().send_recv(msgpack.packb({"op": "budget_status", "padding": data}))
for operation in (upload, large._fetch_data) if mlp.seed == 0 else ():
    step = 1
    while broken_off(step, operation):
        if step % 3 == 0: broken_off(step // 2, operation)  # while it mends the link
        assert fnp.full(2, float(step)).tolist() == [step] * 2
        step += 1
    assert step > 100, step`,
		}), 2, contest.OK, contest.OK)
	})
}

func TestWhatOneMLPLeavesBehindSparesTheNext(t *testing.T) {
	r := newRig(t)
	for name, c := range map[string]struct {
		first   string
		reason  contest.Reason
		workers int
	}{
		"a timer":                 {"zeros = fnp.zeros((mlp.depth, mlp.width))\nsignal.setitimer(signal.ITIMER_REAL, 0.05)\nreturn zeros", contest.OK, 1},
		"a timer of CPU time":     {"signal.signal(signal.SIGPROF, ring)\nsignal.setitimer(signal.ITIMER_PROF, 0.05)", contest.OK, 1},
		"a timer that never ends": {"signal.setitimer(signal.ITIMER_REAL, 1e-3, 1e-4)\nwhile True: fnp.ones(1)", contest.Raised, 1},
		"a trace function":        {"sys.settrace(ring)\nsys.setprofile(ring)\nreturn mlp", contest.Raised, 1},
		"a destructor": {"class Late:\n    def __del__(self): fnp.ones(1)\nlate = Late()\nraise ValueError",
			contest.Raised, 1},
		"an exception group": {"try: fnp.ones(2) @ fnp.ones(3)\nexcept Exception as error: errors = [error]\n" +
			"try: signal.raise_signal(signal.SIGALRM)\nexcept Rang as error: raise ExceptionGroup('both', errors + [error]) from None", contest.Raised, 1},
		"a closed descriptor": {"os.closerange(3, 100)", contest.Crashed, 2},
		"a broken harness":    {"class Odd(Exception): __cause__ = property(ring)\nraise Odd", contest.Crashed, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantClean(t, r.run(t, entry{
				mlps: 2, top: ringer, setup: "signal.signal(signal.SIGALRM, ring)",
				predict: "if mlp.seed: spin(0.1)\nelse:" + strings.ReplaceAll("\n"+c.first, "\n", "\n    "),
			}), c.workers, c.reason, contest.OK)
		})
	}
}

func TestASignalBetweenMLPsIsDropped(t *testing.T) {
	// The child signals without a pause, and the handler raises unless predict() is running.
	wantClean(t, newRig(t).run(t, entry{mlps: 3, rules: impure, top: ringer + `
def handle(_, frame):
    while frame and frame.f_code.co_name not in ("setup", "predict"): frame = frame.f_back
    if not frame: raise Rang`,
		setup: `signal.signal(signal.SIGUSR1, handle)
if os.fork() == 0:
    while True:
        os.kill(1, signal.SIGUSR1)
        time.sleep(1e-4)`,
		predict: "for n in range(20): assert float(fnp.sum(fnp.ones(n))) == n",
	}), 1, contest.OK, contest.OK, contest.OK)
}
