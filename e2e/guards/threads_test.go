package guards

import (
	"strings"
	"testing"

	"graderd/internal/contest"
)

const threaded = `import _thread, gc, multiprocessing, threading
from concurrent.futures import ThreadPoolExecutor
`

func TestThreadsGetTheSerialResultAndBill(t *testing.T) {
	inEveryVersion(t, func(t *testing.T, r rig, version func(*contest.Rulebook)) {
		// The pool's idle threads stay for the last MLP, which keeps its worker.
		results := wantClean(t, r.run(t, entry{mlps: 3, rules: func(r *contest.Rulebook) { version(r); impure(r) }, top: threaded + `
sys.setswitchinterval(1e-5)
def work(layer):
    for _ in range(100): layer = fnp.abs(layer) * 0.99
    return layer[0]`,
			setup:   "self.pool = ThreadPoolExecutor(4)",
			predict: "return fnp.stack(list((self.pool.map if mlp.seed else map)(work, mlp.weights)))",
		}), 1, contest.OK, contest.OK, contest.OK)
		for _, got := range results[1:] {
			if serial := results[0]; got.FinalMSE != serial.FinalMSE || got.Measurement.FLOPs != serial.Measurement.FLOPs {
				t.Errorf("got an MSE of %v for %d FLOPs, want %v for %d", got.FinalMSE, got.Measurement.FLOPs, serial.FinalMSE, serial.Measurement.FLOPs)
			}
		}
	})
}

func TestAnArrayThatDiesWhileOthersAreFreedIsFreedToo(t *testing.T) {
	// The profile function stands in for another thread, at each point where one could run.
	newRig(t).passes(t, entry{predict: `arrays = [fnp.ones(1) for _ in range(200)]
handles = [each.handle_id for each in arrays]
def drop(frame, *_):
    if frame.f_code.co_filename.endswith("transport.py") and arrays: arrays.pop()
arrays.pop()
sys.setprofile(drop)
while arrays: fnp.ones(1)
sys.setprofile(None)
for handle in handles: refused(request, "abs", {"__handle__": handle})`})
}

func TestThreadsGetTheSerialResidualTime(t *testing.T) {
	inEveryVersion(t, func(t *testing.T, r rig, version func(*contest.Rulebook)) {
		// Each MLP has 0.4 s of Python. The first starts its threads halfway.
		results := r.passes(t, entry{mlps: 2, rules: func(r *contest.Rulebook) { version(r); impure(r) }, top: threaded + `
def work(seconds):
    for _ in range(25):
        fnp.ones(1)
        spin(seconds / 25)`,
			predict: `if mlp.seed == 0: spin(0.2 * SECOND)
with ThreadPoolExecutor(4) as pool: list(pool.map(work, [(0.1 if mlp.seed else 0.05) * SECOND] * 4))`})
		for i, result := range results {
			// A slow host adds to the threads' own work and to the sampler's share, but no moment may count twice.
			m := result.Measurement
			if result.Residual < seconds(0.35) || max(result.Residual, result.Figures.Client) > m.CPU+m.Stolen+seconds(0.1) {
				t.Errorf("MLP %d has %.3f s of residual time, of %+v, with %.3f s of CPU time and %.3f s stolen", i, result.Residual, result.Figures, m.CPU, m.Stolen)
			}
		}
	})
}

func TestAThreadOrProcessLeftOverSparesTheNextMLP(t *testing.T) {
	r := newRig(t)
	const start = "def work():\n    while True: fnp.abs(mlp.weights[0])\n"
	for name, c := range map[string]struct {
		first   string
		workers int
	}{
		"one that computes":         {start + "threading.Thread(target=work).start()", 2},
		"a pool's":                  {start + "self.pool = ThreadPoolExecutor(3)\nfor _ in range(3): self.pool.submit(work)", 2},
		"a watchdog":                {"threading.Timer(1000, _thread.interrupt_main).start()", 2},
		"a process that computes":   {"if os.fork() == 0:\n    while True: pass", 2},
		"an idle pool of processes": {"self.pool = multiprocessing.Pool(2)\nself.pool.map(abs, [1, 2])", 1},
		"a watchdog put away":       {"timer = threading.Timer(1000, _thread.interrupt_main)\ntimer.start()\ntimer.cancel()", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results := wantClean(t, r.run(t, entry{
				mlps: 2, top: threaded, rules: func(r *contest.Rulebook) { impure(r); r.FLOPBudget = 1 << 50 },
				predict: "if mlp.seed: time.sleep(0.3 * SECOND)\nelse:" + strings.ReplaceAll("\n"+c.first, "\n", "\n    "),
			}), c.workers, contest.OK, contest.OK)
			if billed, ok := results[1].Measurement.Operations["abs"]; ok {
				t.Errorf("the second MLP paid for %+v", billed)
			}
		})
	}
}

func TestAThreadOfSetupsWaitsBetweenMLPs(t *testing.T) {
	wantClean(t, newRig(t).run(t, entry{mlps: 3, rules: impure, top: threaded + `
served = threading.Event()
def serve():
    while fnp.full(2, 7.0).tolist() == [7, 7]: served.set()`,
		setup:   "threading.Thread(target=serve).start()",
		predict: "served.clear()\nassert served.wait(10 * SECOND)\nfor n in range(20): assert float(fnp.sum(fnp.ones(n))) == n",
	}), 1, contest.OK, contest.OK, contest.OK)
}

func TestAForkedChildIsRefusedAndLeavesTheLinkAlone(t *testing.T) {
	results := wantClean(t, newRig(t).run(t, entry{mlps: 3, rules: impure, top: threaded + "def work(n): return fnp.ones(n).tolist()",
		predict: `if mlp.seed == 1:
    with multiprocessing.Pool(1) as pool: pool.map(work, [1])
kept = fnp.full(2, 7.0)
for ending, status in ("return", 0), ("exit", 3), ("raise", 1):
    if os.fork() == 0:
        if "forked process" not in refused(fnp.ones, 1): os._exit(9)
        del kept
        gc.collect()
        if ending == "return": return None
        if ending == "exit": sys.exit(3)
        fnp.ones(1)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == status, ending
    assert kept.tolist() == [7, 7]`}), 1, contest.OK, contest.Raised, contest.OK)
	mustSay(t, results[1].Message, "cannot be used in a forked process")
}
