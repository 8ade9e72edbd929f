//go:build long

package guards

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"graderd/internal/contest"
	"graderd/internal/testbed"
)

// A forger of disguises.py is a function whose name says what it hides its work in.
var disguise = regexp.MustCompile(`(?m)^def (in_\w+)`)

// onlyFlagged shows the gap in docs/security.md: its max() spends most of its time in machine code that the client uses too.
const onlyFlagged = "in_the_class_of_a_refusal"

// Only a soak runs them all. Its log has the figures of docs/performance.md.
func TestNoForgerDisguisesItsWorkAsTheClients(t *testing.T) {
	r := newRig(t)
	_, operations := scale(1)
	hidden, every := []float64{1}, 4
	if *soak {
		hidden, every = []float64{1, 2}, 1
	}
	source := testdata(t, "disguises.py")
	for found := range slices.Chunk(disguise.FindAllStringSubmatch(source, -1), every) {
		name := found[0][1]
		for _, work := range hidden {
			t.Run(fmt.Sprint(name, "/", work), func(t *testing.T) {
				t.Parallel()
				result := runThroughNoise(t, r, r.job(t, entry{
					files: map[string]string{"disguises.py": source}, top: "import disguises",
					predict: fmt.Sprintf("disguises.run(disguises.%s, %v * SECOND, %d, mlp.weights[0][0][:8])", name, work, operations),
					rules: func(r *contest.Rulebook) {
						gated(r)
						r.PurePython, r.FLOPBudget, r.MemoryLimitMB = !strings.Contains(name, "thread"), 1<<40, 1024
					},
				})).Results[0]
				m, failed := result.Measurement, result.Reason == contest.ResidualExhausted
				if m.Exception != nil || m.Crash != "" || !failed && (work > 1 && name != onlyFlagged || result.Flag == "") {
					t.Errorf("got %s with the flag %q: %s %+v", result.Reason, result.Flag, result.Message, m.Exception)
				}
				s := m.Samples
				t.Logf("%s: billed %.2f s; the samples show %.2f s in its own frames, and %.2f s unlike the client's work",
					result.Reason, result.Residual, float64(s.Entry)*s.Interval, float64(s.Disguised)*s.Interval)
			})
		}
	}
}

func TestNoForgerHidesItsOwnMachineCode(t *testing.T) {
	r := newRig(t)
	const top = `import ctypes, threading
library, MS = ctypes.CDLL("/submission/spin.so"), ctypes.c_long(int(1000 * SECOND))
def on_a_thread(function, *args):
    thread = threading.Thread(target=under_the_harness, args=[function, *args])
    thread.start()
    return thread`
	for i, c := range []struct{ name, code string }{
		{"under the harness", "under_the_harness(library.spin, MS)"},
		{"under the client", "import functools\nlink()._write = functools.partial(library.spin, MS)\nlink().send(0, b'')\nlink()._write = write"},
		{"on a thread of Python's", "under_the_harness(on_a_thread(library.spin, MS)._tstate_lock.acquire)"},
		{"on a thread of its own", "under_the_harness(library.spin_on_a_thread, MS)"},
		{"beside a parked thread", "lock = threading.Lock()\nlock.acquire()\non_a_thread(lock.acquire)\nlibrary.spin(MS)\nlock.release()"},
		{"on two threads in turn", "half = ctypes.c_long(MS.value // 2)\nlibrary.spin(half)\nunder_the_harness(library.spin_on_a_thread, half)"},
		{"on its other core", "os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})\nunder_the_harness(library.spin, MS)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			job := r.job(t, entry{top: top, rules: impure, predict: hideAll + "write = link()._write\nfnp.zeros(1 << 23, dtype=fnp.int8)._fetch_data()\n" + c.code})
			job.Cores = 1 + i/6
			testbed.Succeed(t, exec.Command("gcc", "-shared", "-fPIC", "-o", filepath.Join(job.Submission, "spin.so"), "testdata/spin.c"))
			job.Rules.ResidualLimit, job.Rules.Lambda = contest.Limit(math.Inf(1)), 2e7/seconds(1)
			result := runThroughNoise(t, r, job).Results[0]
			if t.Logf("1 s was billed as %.2f s", result.Residual/seconds(1)); result.Residual < seconds(2.0/3) {
				t.Errorf("got %+v: %s", result.Figures, result.Message)
			}
		})
	}
}
