package guards

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"graderd/internal/config"
	"graderd/internal/contest"
	"graderd/internal/testbed"
	"graderd/metering"
)

func TestExactlyTheVersionsThatPassTheDifferentialTestPriceOnce(t *testing.T) {
	r := newRig(t)
	slot, err := r.TakeSlot(t.Context(), 1)
	testbed.Must(t, err)
	defer slot.Release()
	for _, version := range metering.Versions() {
		difference, err := slot.ProveRepeats(t.Context(), contest.Software{Python: testbed.Rules().Python, Flopscope: version}, slot.Cores, 40)
		if testbed.Must(t, err); (difference == "") != metering.PricesOnce(version) {
			t.Errorf("flopscope %s: %q", version, difference)
		}
	}
}

func TestTheDifferentialTestFindsFaultyShortcuts(t *testing.T) {
	r := newRig(t)
	for name, fault := range map[string]string{
		"a write through a view keeps the symmetry": "repeats.note_write = id",
		"a symmetric operand passes for plain":      "calls._has_lost_its_symmetry = lambda _: True",
		"a list of indices is free":                 "calls._BASIC += (list,)",
		"the breakdown lacks the repeats":           "repeats.Repeats.book = lambda _: None",
		"a mean is rounded differently":             "o = repeatable.OPERATIONS; o['mean'] = o['mean']._replace(run=lambda a, *b, **c: np.mean(a * 3, *b, **c) / 3)",
	} {
		script := "import numpy as np\nfrom graderd_worker import differential, calls, repeatable, repeats\n" + fault + "\nprint(differential.compare(30))"
		if found := r.withLibrary(t, r.job(t, entry{}), script); !strings.HasPrefix(found, "in program") {
			t.Errorf("%s: it says %q", name, found)
		}
	}
}

func TestRepeatsBillAsFlopscopeDoesAndASettingTurnsThemOff(t *testing.T) {
	loop := entry{predict: `w, buffer = mlp.weights[0], fnp.zeros((64, 64), dtype=fnp.float32)
try:
    while True:
        fnp.matmul(w[:32], w, out=buffer[:32])
        w = fnp.tanh(w + 0.5 * buffer)
except flopscope.BudgetExhaustedError as error:
    print(error, flopscope.budget_summary_dict()["operations"]["tanh"]["calls"])
return w[:4]`}
	on := soleRig(t).passes(t, loop)[0]
	off := ownRig(t, func(c *config.Config) { c.Grading.PriceOnce = false }).passes(t, loop)[0]
	a, b := on.Measurement, off.Measurement
	if a.Repeats < a.Requests*9/10 || b.Repeats != 0 {
		t.Errorf("%d of %d requests were repeats, and with the setting off, %d", a.Repeats, a.Requests, b.Repeats)
	}
	sameBill := maps.EqualFunc(a.Operations, b.Operations, func(x, y contest.Operation) bool { return x.FLOPs == y.FLOPs && x.Calls == y.Calls })
	if a.FLOPs != b.FLOPs || !sameBill || a.Output != b.Output || !slices.Equal(a.Prediction, b.Prediction) {
		t.Errorf("with repeats: %d FLOPs, %v, %q\nwithout: %d FLOPs, %v, %q", a.FLOPs, a.Operations, a.Output, b.FLOPs, b.Operations, b.Output)
	}
}

func TestACallWithAnArrayForAnAxisShapeOrFlagIsNeverARepeat(t *testing.T) {
	r := newRig(t)
	const script = `import msgpack, numpy as np
from graderd_worker.server import Server
server = Server()
server.begin(10**9, True)
vars(server.repeats).update(gap=lambda: 0, _until_check=0)
def send(op, *args, **options):
    return msgpack.unpackb(server.process(msgpack.packb({"op": op, "args": args, "kwargs": options}))[0])["result"]
def array(values):
    data = np.array(values, "int64")
    return {"__handle__": send("create_from_data", data.tobytes(), data.shape, "int64")["id"]}
x, column = array([[1, 2, 3], [4, 5, 6]]), array([[1], [2]])
zero, one, order = array(0), array(1), array([1, 0])
calls = {
    "axis by position": lambda: send("concatenate", [x, x], zero),
    "axis by name": lambda: send("stack", [x, x], axis=zero),
    "axis in a list": lambda: send("expand_dims", x, [one]),
    "squeezed axis": lambda: send("squeeze", column, one),
    "swapped axis": lambda: send("swapaxes", x, 0, one),
    "order of axes": lambda: send("transpose", x, order),
    "shape": lambda: send("reshape", x, array([3, 2])),
    "flag": lambda: send("sum", x, axis=0, keepdims=one),
    "operands": lambda: send("concatenate", [x, x], 0),
    "out": lambda: send("add", x, one, out=x),
}
for name, call in calls.items():
    call()
    before = server.repeats.count
    call()
    if server.repeats.count > before:
        print(name)`
	got := r.withLibrary(t, r.job(t, entry{}), script)
	if want := "operands\nout\n"; got != want {
		t.Errorf("these were repeats:\n%swant only:\n%s", got, want)
	}
}

func TestWhatIsRememberedStaysSmall(t *testing.T) {
	r := newRig(t)
	// Each kind of call comes twice, so that looking pays and never rests.
	const script = `import msgpack
from graderd_worker.server import Server
server = Server()
server.begin(10**9, True)
send = lambda op, *args: msgpack.unpackb(server.process(msgpack.packb({"op": op, "args": args, "kwargs": {}}))[0])
array = {"__handle__": send("ones", 2)["result"]["id"]}
most = 0
for n in range(12_000):
    send("add", array, n), send("add", array, n)
    most = max(most, len(server.repeats._known))
print(most, server.repeats.count)`
	var most, repeats int
	if _, err := fmt.Sscan(r.withLibrary(t, r.job(t, entry{}), script), &most, &repeats); err != nil || most > 7000 || repeats < 11_000 {
		t.Errorf("it held %d kinds of call at once, and made %d repeats: %v", most, repeats, err)
	}
}
